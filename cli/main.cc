#include <cstdlib>
#include <span>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/help.h"
#include "cli/parse.h"
#include "cli/terminal.h"
#include "core/channel.h"

namespace ranktap::cli {
namespace {

constexpr char kVersion[] = "0.1.0";
constexpr int kFailed = 1;
constexpr int kMisused = 2;

int Exit(const absl::Status& status, int on_failure = kFailed) {
  if (!status.ok()) Say(status.message());
  return status.ok() ? 0 : on_failure;
}

int Main(std::span<char*> words) {
  const std::string name = words.empty() ? "help" : words[0];
  if (name == "--version") return Exit(Print(absl::StrCat("ranktap ", kVersion, "\n")));
  const bool wants_help = name == "help" || name == "--help" || name == "-h";
  if (wants_help && words.size() < 2) return Exit(Print(Overview()));

  const std::string wanted = words[wants_help ? 1 : 0];
  const auto command =
      absl::c_find_if(AllCommands(), [&](const Command& known) { return wanted == known.name; });
  if (command == AllCommands().end()) {
    return Exit(absl::NotFoundError(
                    absl::StrCat("unknown command \"", wanted, "\"; `ranktap --help` lists them")),
                kMisused);
  }
  std::vector<absl::Status> problems;
  const absl::StatusOr<Invocation> invocation =
      Parse(*command, words, SettingsFromEnvironment(&problems));
  if (wants_help || (invocation.ok() && invocation->Has("help")))
    return Exit(Print(HelpFor(*command)));
  if (!invocation.ok()) return Exit(invocation.status(), kMisused);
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
