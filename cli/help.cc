#include "cli/help.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "cli/terminal.h"

namespace ranktap::cli {
namespace {

constexpr char kJobNote[] =
    "JOB is an id, a unique prefix of one, a name (its newest run), a scheduler's id, or `last`, "
    "which is the default. Commands that only read a job also take the path of its archive.";

struct FlagHelp {
  std::string flag;
  std::string variable;
  std::string text;
};

std::vector<FlagHelp> HelpOfFlags(const Command& command) {
  const auto spelling = [](const auto& flag) {
    return absl::StrCat(flag.letter == 0 ? "" : absl::StrFormat("-%c, ", flag.letter), "--",
                        flag.name, *flag.operand == '\0' ? "" : " ", flag.operand);
  };
  std::vector<FlagHelp> flags;
  for (const Option& option : command.options) flags.push_back({spelling(option), "", option.help});
  for (const Setting& setting : AllSettings()) {
    if (!setting.IsFor(command.name)) continue;
    const bool shows_default = *setting.operand != '\0' && *setting.fallback != '\0';
    flags.push_back(
        {spelling(setting), setting.Variable(),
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

}  // namespace

std::string Overview() {
  std::string text =
      "ranktap shows what an MPI job is doing while it runs.\n\nUsage: ranktap COMMAND [flags]\n\n";
  for (const Command& command : PublicCommands())
    absl::StrAppendFormat(&text, "  %-8s %s\n", command.name, command.summary);
  return text +
         "\nStart with:  ranktap run -- mpirun -n 4 ./app\nMore:        ranktap COMMAND --help\n";
}

std::string HelpFor(const Command& command) {
  std::string text = absl::StrCat(command.summary == nullptr ? "Internal" : command.summary,
                                  ".\n\nUsage: ", Usage(command), "\n\n");
  for (const auto& [flag, variable, help] : HelpOfFlags(command)) {
    text += Wrap(absl::StrFormat("  %-22s ", flag),
                 variable.empty() ? help : absl::StrCat(help, " [", variable, "]"));
  }
  if (absl::StrContains(command.operands, "JOB")) text += "\n" + Wrap("", kJobNote);
  return absl::StrCat(text, "\nExample: ", command.example, "\n");
}

std::string Reference() {
  std::string text = absl::StrCat(
      "# Commands\n\n<!-- Written by `bazel run //cli:reference > docs/commands.md`. -->\n\n",
      Wrap("", absl::StrCat(kJobNote,
                            " A flag overrides its variable. A TIME is written as `500ms`, `0.5`, "
                            "`1m30s` or `01:30:00`. "
                            "A command that fails prints one line and exits with 1, or with 2 if "
                            "it was called wrongly.")));
  for (const Command& command : PublicCommands()) {
    absl::StrAppend(&text, "\n## `", Usage(command), "`\n\n", command.summary, ".\n\n    ",
                    command.example, "\n\n| flag | variable | meaning |\n|---|---|---|\n");
    for (const auto& [flag, variable, help] : HelpOfFlags(command)) {
      absl::StrAppend(&text, "| `", absl::StrReplaceAll(flag, {{"|", "\\|"}}), "` | ",
                      variable.empty() ? "" : "`" + variable + "`", " | ", help, " |\n");
    }
  }
  return text;
}

}  // namespace ranktap::cli
