#include "core/text/text.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <initializer_list>

namespace ranktap {
namespace {

constexpr std::string_view kReplacement = "\xef\xbf\xbd";

// Whatever the locale puts for the decimal point becomes one.
template <class... Numbers>
std::string Printed(const char* format, Numbers... numbers) {
  char text[400];
  std::snprintf(text, sizeof text, format, numbers...);
  std::string printed = text;
  const size_t point = printed.find_first_not_of("-0123456789");
  if (std::string_view(format).starts_with("%.*") && point > 0 && point != std::string::npos &&
      printed[point - 1] != '-')
    printed.replace(point, printed.find_first_of("0123456789", point) - point, ".");
  return printed;
}

int DecimalsForThreeFigures(double size) { return size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2; }

// `value` in the first of `units`, each a thousand times the last, in which it is below 1,000.
std::string Scaled(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = unit == units.begin() ? 0 : DecimalsForThreeFigures(std::abs(value));
  return Printed("%.*f", decimals, value) + " " + *unit;
}

// The length of the character that `bytes` begin with, or zero if they begin with none.
size_t CharacterLength(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || bytes.size() < length) return 0;
  uint32_t code = lead & 0x7f >> length;
  for (char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr uint32_t kLeast[] = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code < kLeast[length - 2] || code > 0x10ffff || is_surrogate ? 0 : length;
}

}  // namespace

std::string ValidUtf8(Text bytes) {
  std::string text;
  while (!bytes.empty()) {
    const size_t length = CharacterLength(bytes);
    if (length == 0 || bytes.starts_with(kReplacement)) text += kReplacement;
    if (length == 0) text += Printed("%02x", static_cast<uint8_t>(bytes[0]));
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string Printable(Text text) {
  std::string printable;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    // Terminals obey the C1 controls too, which UTF-8 spells C2 80 to C2 9F.
    if (byte == 0xc2 && at + 1 < text.size() && static_cast<uint8_t>(text[at + 1]) < 0xa0) {
      printable += Printed("\\x%02x", static_cast<uint8_t>(text[++at]));
    } else if (byte == '\n') {
      printable += "\\n";
    } else if (byte < ' ' || byte == 0x7f) {
      printable += Printed("\\x%02x", byte);
    } else {
      printable += text[at];
    }
  }
  return printable;
}

std::string ShellLine(const std::vector<std::string>& words) {
  constexpr char kPlain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  std::string line;
  for (const std::string& word : words) {
    const char* quote =
        !word.empty() && word.find_first_not_of(kPlain) == std::string::npos ? "" : "'";
    line.append(line.empty() ? "" : " ").append(quote);
    for (char c : word) line += c == '\'' ? "'\\''" : std::string(1, c);
    line += quote;
  }
  return line;
}

std::vector<std::string_view> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find_first_not_of(separators, end)) != text.npos;) {
    parts.push_back(text.substr(end, text.find_first_of(separators, end) - end));
    end += parts.back().size();
  }
  return parts;
}

std::string FormatTime(Quantity time) {
  const double nanoseconds = time.value;
  if (nanoseconds == 0) return "0 s";
  if (!(nanoseconds >= 599.5e9)) return Scaled(nanoseconds, {"ns", "µs", "ms", "s"});
  const auto seconds = static_cast<int64_t>(std::min(nanoseconds / 1e9, 1e18));
  if (seconds < 3600) return Printed("%ldm %02lds", seconds / 60, seconds % 60);
  if (seconds < 86400) return Printed("%ldh %02ldm", seconds / 3600, seconds / 60 % 60);
  return Printed("%ldd %02ldh", seconds / 86400, seconds / 3600 % 24);
}

std::string FormatBytes(Quantity bytes) {
  return Scaled(bytes.value, {"B", "kB", "MB", "GB", "TB", "PB"});
}

std::string FormatCount(uint64_t count) {
  std::string digits = std::to_string(count);
  for (int at = static_cast<int>(digits.size()) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

std::string FormatNumber(Quantity number) {
  const double size = std::abs(number.value);
  if (std::isnan(size)) return "NaN";
  if (size >= 1e15 || (size < 0.1 && size > 0)) return Printed("%.*e", 2, number.value);
  const auto whole =
      (static_cast<uint64_t>(2 * size) + 1) / 2;  // Ranks have no libm to round with.
  if (size >= 99.95 || size == static_cast<double>(whole))
    return (number.value < 0 ? "-" : "") + FormatCount(whole);
  return Printed("%.*f", size < 0.9995 ? 3 : DecimalsForThreeFigures(size), number.value);
}

std::string FormatShare(Quantity part, Quantity whole) {
  const double percent = whole.value > 0 ? 100 * part.value / whole.value : 0;
  return Printed("%.*f", percent >= 0.05 && percent < 0.95 ? 1 : 0, percent) + "%";
}

const char* BarOf(double share) {
  constexpr const char* kBars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  return kBars[std::clamp(static_cast<int>(8 * share), 0, 7)];
}

std::string SignalName(int signal) {
  constexpr std::pair<int, const char*> kNames[] = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"},
      {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"}, {SIGPIPE, "SIGPIPE"},
      {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}, {SIGALRM, "SIGALRM"}};
  for (const auto& [number, name] : kNames) {
    if (number == signal) return name;
  }
  return "signal " + std::to_string(signal);
}

std::string Plural(uint64_t count, Text noun) {
  return FormatCount(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace ranktap
