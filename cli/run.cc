#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/launch/child.h"
#include "cli/launch/closing.h"
#include "cli/launch/environment.h"
#include "cli/terminal.h"
#include "core/status.h"

namespace ranktap::cli {
namespace {

// Nothing here may start a thread, since the job is yet to be forked.
absl::StatusOr<Launch> Prepare(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Home home, OpenHome(invocation.settings));
  ASSIGN_OR_RETURN(Launch launch, PlanLaunch(invocation));
  RETURN_IF_ERROR(EnsureCollector(home));
  if (const auto card = ReadCard(home.card()); card.ok() && !invocation.settings.quiet) {
    Say(absl::StrCat("live at ", LinkForStderr(*card)));
  }
  return launch;
}

absl::StatusOr<int> Run(const Invocation& invocation) {
  if (const absl::Status found = FindProgram(invocation.operands[0]).status(); !found.ok()) {
    Say(found.message());
    return absl::IsNotFound(found) ? 127 : 126;
  }
  const absl::StatusOr<Launch> launch = Prepare(invocation);
  if (!launch.ok()) {
    Say(absl::StrCat("the job is not measured: ", launch.status().message()));
    Become({invocation.operands});
  }
  const Ending ending = RunToEnd(*launch);
  CloseRun(invocation, *launch, ending);
  ExitAs(ending);
}

}  // namespace

Command RunCommand() {
  return {"run",
          "COMMAND...",
          "Run a command with its MPI jobs measured",
          "ranktap run --name melt -- mpirun -n 4 lmp -in in.melt",
          {},
          Run};
}

}  // namespace ranktap::cli
