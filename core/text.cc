#include "core/text.h"

#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <csignal>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace ranktap {
namespace {

constexpr char kReplacement[] = "\xef\xbf\xbd";

// `value` in the first of `units`, each a thousand times the last, in which it is below 1,000.
std::string Scaled(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return absl::StrFormat("%.*f %s", decimals, value, *unit);
}

}  // namespace

std::string ValidUtf8(absl::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const int valid =
        google::protobuf::internal::UTF8SpnStructurallyValid({bytes.data(), bytes.size()});
    text += absl::StrReplaceAll(bytes.substr(0, valid),
                                {{kReplacement, absl::StrCat(kReplacement, kReplacement)}});
    bytes.remove_prefix(valid);
    if (bytes.empty()) break;
    absl::StrAppendFormat(&text, "%s%02x", kReplacement, static_cast<uint8_t>(bytes.front()));
    bytes.remove_prefix(1);
  }
  return text;
}

std::string Printable(absl::string_view text) {
  std::string printable;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    // Terminals obey the C1 controls too, which UTF-8 spells C2 80 to C2 9F.
    if (byte == 0xc2 && at + 1 < text.size() && static_cast<uint8_t>(text[at + 1]) < 0xa0) {
      absl::StrAppendFormat(&printable, "\\x%02x", static_cast<uint8_t>(text[++at]));
    } else if (byte == '\n') {
      printable += "\\n";
    } else if (absl::ascii_iscntrl(byte)) {
      absl::StrAppendFormat(&printable, "\\x%02x", byte);
    } else {
      printable += text[at];
    }
  }
  return printable;
}

std::string ShellLine(const std::vector<std::string>& words) {
  return absl::StrJoin(words, " ", [](std::string* line, const std::string& word) {
    const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), [](char c) {
      return absl::ascii_isalnum(c) || absl::StrContains("%+,-./:=@_", c);
    });
    *line += plain ? word : absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
  });
}

std::string FormatTime(Quantity time) {
  const double nanoseconds = time.value;
  if (nanoseconds == 0) return "0 s";
  if (nanoseconds < 599.5e9) return Scaled(nanoseconds, {"ns", "µs", "ms", "s"});
  const auto seconds = static_cast<int64_t>(nanoseconds / 1e9);
  if (seconds < 3600) return absl::StrFormat("%dm %02ds", seconds / 60, seconds % 60);
  if (seconds < 86400) return absl::StrFormat("%dh %02dm", seconds / 3600, seconds / 60 % 60);
  return absl::StrFormat("%dd %02dh", seconds / 86400, seconds / 3600 % 24);
}

std::string FormatBytes(Quantity bytes) {
  return Scaled(bytes.value, {"B", "kB", "MB", "GB", "TB", "PB"});
}

std::string FormatCount(uint64_t count) {
  std::string digits = absl::StrCat(count);
  for (int at = static_cast<int>(digits.size()) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

std::string FormatShare(Quantity part, Quantity whole) {
  const double percent = whole.value > 0 ? 100 * part.value / whole.value : 0;
  return absl::StrFormat("%.*f%%", percent >= 0.05 && percent < 0.95 ? 1 : 0, percent);
}

std::string SignalName(int signal) {
  constexpr std::pair<int, const char*> kNames[] = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"},
      {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"}, {SIGPIPE, "SIGPIPE"},
      {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};
  for (const auto& [number, name] : kNames) {
    if (number == signal) return name;
  }
  return absl::StrCat("signal ", signal);
}

std::string Plural(uint64_t count, absl::string_view noun) {
  return absl::StrCat(FormatCount(count), " ", noun, count == 1 ? "" : "s");
}

}  // namespace ranktap
