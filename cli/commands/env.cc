#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/launch/environment.h"
#include "cli/launch/installation.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

// Apptainer passes on only what has its prefix, and shows a container only the folders named.
Variables ForApptainer(const RankEnvironment& environment, const Settings& settings) {
  Variables variables = {{"APPTAINERENV_LD_PRELOAD", environment.library}};
  for (const auto& [name, value] : environment.ours) variables["APPTAINERENV_" + name] = value;
  std::string& binds = variables["APPTAINER_BIND"] = Variable("APPTAINER_BIND");
  for (const fs::path& folder : {Installation::OfThisCommand().prefix, settings.home,
                                 settings.ConnectionFile().parent_path()}) {
    if (!absl::StrContains("," + binds + ",", "," + folder.string() + ","))
      absl::StrAppend(&binds, binds.empty() ? "" : ",", folder.string());
  }
  return variables;
}

absl::StatusOr<int> Env(const Invocation& invocation) {
  RETURN_IF_ERROR(OpenHome(invocation.settings).status());
  ASSIGN_OR_RETURN(const RankEnvironment environment, RankEnvironment::For(invocation));
  Variables variables = environment.ForLauncher();
  variables.merge(ForApptainer(environment, invocation.settings));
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
