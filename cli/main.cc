#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <span>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/flags/command.h"
#include "cli/flags/parse.h"
#include "cli/help.h"
#include "cli/launch/program.h"
#include "cli/reference.h"
#include "cli/terminal/terminal.h"
#include "client/record/launcher.h"
#include "core/text/spelling.h"
#include "core/text/text.h"
#include "core/wire/channel.h"

namespace ranktap::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kMisused = 2;

int Exit(const absl::Status& status, int on_failure = kFailed) {
  if (status.ok()) return 0;
  // The signal itself is ignored by a collector in this process, and by some that start us.
  if (pollfd output{STDOUT_FILENO, 0, 0}; absl::StrContains(status.message(), "stdout") &&
                                          poll(&output, 1, 0) > 0 &&
                                          (output.revents & POLLERR) != 0)
    return 128 + SIGPIPE;
  Say(status.message());
  return on_failure;
}

absl::Status UnknownCommand(std::span<char*> words) {
  const std::string typed = words[0];
  std::vector<std::string> names = {"help", "--help", "--version"};
  for (const Command& command : PublicCommands()) names.emplace_back(command.name);
  std::string advice = "`ranktap --help` lists them";
  if (const std::optional<std::string> meant = Meant(typed, names)) {
    advice = absl::StrCat("did you mean ", *meant, "?");
  } else if (words.size() > 1 && FindProgram(typed).ok()) {
    advice =
        absl::StrCat("to measure it: ranktap run -- ", ShellLine({words.begin(), words.end()}));
  }
  return absl::NotFoundError(absl::StrCat("unknown command \"", typed, "\"; ", advice));
}

int Main(std::span<char*> words) {
  const std::string name = words.empty() ? "help" : words[0];
  if (name == "--version" || name == "version")
    return Exit(Print(absl::StrCat("ranktap ", kVersion, "\n")));
  if (name == "reference" && words.size() == 2) return Exit(PrintReference(words[1]));
  const bool wants_help = name == "help" || name == "--help" || name == "-h";
  if (wants_help && words.size() < 2) return Exit(Print(Overview()));

  const std::string wanted = words[wants_help ? 1 : 0];
  const auto command =
      absl::c_find_if(AllCommands(), [&](const Command& known) { return wanted == known.name; });
  if (command == AllCommands().end())
    return Exit(UnknownCommand(words.subspan(wants_help ? 1 : 0)), kMisused);
  std::vector<absl::Status> problems;
  const absl::StatusOr<Invocation> invocation =
      Parse(*command, words, SettingsFromEnvironment(&problems));
  if (wants_help || (invocation.ok() && invocation->Has("help")))
    return Exit(Print(HelpFor(*command)));
  if (!invocation.ok()) return Exit(invocation.status(), kMisused);
  if (record::LauncherRank() > 0) problems.clear();  // Behind a launcher, one speaks for all.
  for (const absl::Status& problem : problems)
    Say(absl::StrCat(problem.message(), " (the variable is ignored)"));

  const absl::StatusOr<int> status = command->run(*invocation);
  return status.ok() ? *status : Exit(status.status());
}

}  // namespace
}  // namespace ranktap::cli

int main(int argc, char** argv) {
  ranktap::SetUpLibraries();
  // Output is unbuffered, and a collector's threads never end.
  std::_Exit(ranktap::cli::Main(std::span(argv, argc).subspan(1)));
}
