#include "cli/reference.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/commands/list.h"
#include "cli/help.h"
#include "cli/terminal/terminal.h"
#include "server/export/formats.h"

namespace ranktap::cli {
namespace {

std::string Conventions() {
  return absl::StrCat(
      kJobNote,
      " A flag overrides its variable. A TIME is written as `500ms`, `0.5`, `1m30s`, `01:30:00` or "
      "`2-12:00:00`. A command that fails prints one line and exits with 1, or with 2 if it was "
      "called wrongly. `NO_COLOR` turns colour off, and `ranktap --version` prints the version.");
}

std::string Roff(absl::string_view text) {
  return absl::StrReplaceAll(
      text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", ""}, {"~", "\\(ti"}});
}

std::string ManualPage() {
  std::string text = absl::StrFormat(
      ".TH RANKTAP 1 \"\" \"ranktap %s\"\n.nh\n.ad l\n.SH NAME\nranktap \\- %s\n"
      ".SH SYNOPSIS\n.B ranktap\n.I COMMAND\n[flags]\n.SH DESCRIPTION\n%s\n.SH COMMANDS\n",
      kVersion, kPurpose, Roff(Conventions()));
  for (const Command& command : PublicCommands()) {
    absl::StrAppendFormat(&text, ".SS %s\n%s.\n.IP\n.EX\n%s\n.EE\n", Roff(Usage(command)),
                          Roff(command.summary), Roff(command.example));
    for (const auto& [flag, variable, help] : HelpOfFlags(command)) {
      absl::StrAppendFormat(&text, ".TP\n.B %s\n\\&%s%s\n", Roff(Spelling(flag)), Roff(help),
                            variable.empty() ? "" : " [" + variable + "]");
    }
  }
  return text +
         ".SH SEE ALSO\nThe rest of the manual is in share/doc/ranktap, under the same prefix.\n";
}

// What may follow the flag. With none, the shell offers files.
std::string ChoicesOf(const Option& flag) {
  if (absl::string_view(flag.operand) == "FORMAT")
    return absl::StrJoin(exporting::FormatNames(), " ");
  return absl::StrContains(flag.operand, '|') ? absl::StrReplaceAll(flag.operand, {{"|", " "}})
                                              : "";
}

// It asks no collector, since a command that finds none would start one.
std::string BashCompletion() {
  std::string names;
  std::string cases;
  for (const Command& command : PublicCommands()) {
    absl::StrAppend(&names, command.name, " ");
    std::string flags = "--help";
    for (const FlagHelp& help : HelpOfFlags(command)) {
      absl::StrAppend(&flags, " --", help.flag.name);
      if (*help.flag.operand != '\0')
        absl::StrAppendFormat(&cases, "    %s:--%s:*) words='%s' ;;\n", command.name,
                              help.flag.name, ChoicesOf(help.flag));
    }
    absl::StrAppendFormat(&cases, "    %s:*:-*) words='%s' ;;\n", command.name, flags);
    if (absl::StrContains(command.operands, "JOB"))
      absl::StrAppendFormat(&cases, "    %s:*) words=last ;;\n", command.name);
  }
  return absl::StrFormat(R"(# Completion for ranktap.
_ranktap() {
  local i words=
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == -- ]] || continue
    if type _command_offset &>/dev/null; then _command_offset $((i + 1)); fi
    return
  done
  case ${COMP_WORDS[1]}:$3:$2 in
    help:*) words='%1$s' ;;
%2$s  esac
  ((COMP_CWORD > 1)) || words='%1$shelp --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _ranktap ranktap
)",
                         names, cases);
}

}  // namespace

std::string Markdown() {
  std::string text = absl::StrCat(
      "# Commands\n\n<!-- Written by `ranktap reference markdown > docs/commands.md`. -->\n\n",
      Wrap("", Conventions()));
  for (const Command& command : PublicCommands()) {
    absl::StrAppend(&text, "\n## `", Usage(command), "`\n\n", command.summary, ".\n\n    ",
                    command.example, "\n\n| flag | variable | meaning |\n|---|---|---|\n");
    for (const auto& [flag, variable, help] : HelpOfFlags(command)) {
      absl::StrAppend(&text, "| `", absl::StrReplaceAll(Spelling(flag), {{"|", "\\|"}}), "` | ",
                      variable.empty() ? "" : "`" + variable + "`", " | ", help, " |\n");
    }
  }
  return text;
}

absl::Status PrintReference(const std::string& form) {
  if (form == "markdown") return Print(Markdown());
  if (form == "man") return Print(ManualPage());
  if (form == "bash") return Print(BashCompletion());
  return absl::InvalidArgumentError("the reference comes as markdown, man or bash");
}

}  // namespace ranktap::cli
