#include "cli/help.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "cli/commands/list.h"
#include "cli/terminal/terminal.h"

namespace ranktap::cli {

std::string Spelling(const Option& flag) {
  return absl::StrCat(flag.letter == 0 ? "" : absl::StrFormat("-%c, ", flag.letter), "--",
                      flag.name, *flag.operand == '\0' ? "" : " ", flag.operand);
}

std::vector<FlagHelp> HelpOfFlags(const Command& command) {
  std::vector<FlagHelp> flags;
  flags.reserve(command.options.size());
  for (const Option& option : command.options) flags.push_back({option, "", option.help});
  for (const Setting& setting : AllSettings()) {
    if (!setting.IsFor(command.name)) continue;
    const bool shows_default = *setting.operand != '\0' && *setting.fallback != '\0';
    flags.push_back(
        {{setting.name, setting.operand, "", setting.letter},
         setting.Variable(),
         absl::StrCat(setting.help,
                      shows_default ? absl::StrCat("; by default ", setting.fallback) : "")});
  }
  return flags;
}

std::vector<Command> PublicCommands() {
  std::vector<Command> commands = AllCommands();
  std::erase_if(commands, [](const Command& command) { return command.summary == nullptr; });
  return commands;
}

std::string Usage(const Command& command) {
  return absl::StrCat(
      "ranktap ", command.name, " [flags]", absl::StrContains(command.operands, "...") ? " --" : "",
      *command.operands == '\0' ? "" : " ", absl::StrReplaceAll(command.operands, {{"*", "..."}}));
}

std::string Overview() {
  std::string text = absl::StrCat("ranktap ", kPurpose, ".\n\nUsage: ranktap COMMAND [flags]\n\n");
  for (const Command& command : PublicCommands())
    absl::StrAppendFormat(&text, "  %-8s %s\n", command.name, command.summary);
  return text +
         "\nStart with:  ranktap run -- mpirun -n 4 ./app\nMore:        ranktap COMMAND --help\n";
}

std::string HelpFor(const Command& command) {
  std::string text = absl::StrCat(command.summary == nullptr ? "Internal" : command.summary,
                                  ".\n\nUsage: ", Usage(command), "\n\n");
  for (const auto& [flag, variable, help] : HelpOfFlags(command)) {
    text += Wrap(absl::StrFormat("  %-22s ", Spelling(flag)),
                 variable.empty() ? help : absl::StrCat(help, " [", variable, "]"));
  }
  if (absl::StrContains(command.operands, "JOB")) text += "\n" + Wrap("", kJobNote);
  return absl::StrCat(text, "\nExample: ", command.example, "\n");
}

}  // namespace ranktap::cli
