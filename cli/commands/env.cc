#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/launch/apptainer.h"
#include "cli/launch/environment.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Env(const Invocation& invocation) {
  RETURN_IF_ERROR(OpenHome(invocation.settings).status());
  ASSIGN_OR_RETURN(const RankEnvironment environment, RankEnvironment::For(invocation));
  Variables variables = environment.ForLauncher();
  variables.merge(ForCleanApptainer(environment.ours, environment.library));
  std::string script;
  for (const auto& [name, value] : variables)
    absl::StrAppend(&script, "export ", name, "=", ShellLine({value}), "\n");
  RETURN_IF_ERROR(Print(script));
  return 0;
}

}  // namespace

Command EnvCommand() {
  return {"env",
          "",
          "Print the variables that get jobs measured without `ranktap run`",
          "eval \"$(ranktap env --name melt)\"",
          {},
          Env};
}

}  // namespace ranktap::cli
