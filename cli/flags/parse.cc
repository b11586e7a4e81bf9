#include "cli/flags/parse.h"

#include <getopt.h>

#include <cstring>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/os/status.h"
#include "core/text/spelling.h"

namespace ranktap::cli {
namespace {

struct Flag {
  Option option;
  const Setting* setting = nullptr;
};

// getopt returns a flag's place in the list, counted from here.
constexpr int kFirstFlag = 256;

std::vector<Flag> FlagsOf(const Command& command) {
  std::vector<Flag> flags = {{{"help", "", "", 'h'}}};
  for (const Option& option : command.options) flags.push_back({option});
  for (const Setting& setting : AllSettings()) {
    if (setting.IsFor(command.name))
      flags.push_back({{setting.name, setting.operand, setting.help, setting.letter}, &setting});
  }
  return flags;
}

absl::Status Misused(const Command& command, absl::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat(problem, "; see `ranktap ", command.name, " --help`"));
}

absl::Status UnknownFlag(const Command& command, const std::vector<Flag>& flags,
                         const std::string& typed) {
  std::vector<std::string> names;
  names.reserve(flags.size());
  for (const Flag& flag : flags) names.emplace_back(flag.option.name);
  const std::optional<std::string> meant =
      Meant(typed.substr(std::min(typed.find_first_not_of('-'), typed.size())), names);
  if (!meant) return Misused(command, absl::StrCat("unknown flag ", typed));
  return absl::InvalidArgumentError(
      absl::StrCat("unknown flag ", typed, "; did you mean --", *meant, "?"));
}

absl::Status Apply(const Flag& flag, const char* value, Invocation& invocation) {
  if (flag.setting == nullptr) {
    invocation.options[flag.option.name] = value;
    return absl::OkStatus();
  }
  invocation.variables[flag.setting->Variable()] = value;
  const absl::Status status = flag.setting->parse(value, invocation.settings);
  return {status.code(), absl::StrCat(flag.setting->Flag(), ": ", status.message())};
}

absl::Status CheckOperands(const Command& command, const std::vector<std::string>& given) {
  const std::vector<absl::string_view> wanted =
      absl::StrSplit(command.operands, ' ', absl::SkipEmpty());
  if (given.size() < wanted.size() && !absl::StartsWith(wanted[given.size()], "[")) {
    return Misused(command,
                   absl::StrCat(command.name,
                                !given.empty() && wanted[given.size() - 1] == wanted[given.size()]
                                    ? " needs another "
                                    : " needs a ",
                                absl::StripSuffix(wanted[given.size()], "...")));
  }
  if (given.size() > wanted.size() && !absl::StrContains(command.operands, "...") &&
      !absl::EndsWith(command.operands, "*")) {
    return Misused(command, absl::StrCat("unexpected \"", given[wanted.size()], "\""));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Invocation> Parse(const Command& command, std::span<char*> words,
                                 Settings settings) {
  const std::vector<Flag> flags = FlagsOf(command);
  std::string letters = absl::StrContains(command.operands, "...") ? "+:" : "-:";
  std::vector<option> names;
  for (const auto& [flag, setting] : flags) {
    const bool has_value = *flag.operand != '\0';
    names.push_back({flag.name, has_value ? required_argument : no_argument, nullptr,
                     kFirstFlag + static_cast<int>(names.size())});
    if (flag.letter != 0)
      absl::StrAppend(&letters, std::string(1, flag.letter), has_value ? ":" : "");
  }
  names.push_back({});

  Invocation invocation{std::move(settings)};
  const int count = static_cast<int>(words.size());
  optind = 0;
  for (int at = 1, code = 0;
       (code = getopt_long(count, words.data(), letters.c_str(), names.data(), nullptr)) != -1;
       at = optind) {
    const std::string typed(words[at], std::strcspn(words[at], "="));
    if (code == 1) {
      invocation.operands.emplace_back(optarg);
      continue;
    }
    if (code == ':') return Misused(command, absl::StrCat(typed, " needs a value"));
    // An abbreviation is refused, since a new flag could change what it means.
    const auto flag = absl::c_find_if(flags, [&](const Flag& known) {
      return code >= kFirstFlag ? typed.substr(2) == known.option.name
                                : code == known.option.letter;
    });
    if (flag == flags.end()) return UnknownFlag(command, flags, typed);
    RETURN_IF_ERROR(Apply(*flag, optarg == nullptr ? "yes" : optarg, invocation));
    if (invocation.Has("help")) return invocation;
  }
  invocation.operands.insert(invocation.operands.end(), words.begin() + optind, words.end());
  RETURN_IF_ERROR(CheckOperands(command, invocation.operands));
  return invocation;
}

}  // namespace ranktap::cli
