#include "cli/commands/list.h"

namespace ranktap::cli {

const std::vector<Command>& AllCommands() {
  static const auto& commands = *new std::vector<Command>{
      RunCommand(),    AttachCommand(), DetachCommand(), JobsCommand(),    TopCommand(),
      ReportCommand(), StacksCommand(), SampleCommand(), CompareCommand(), ScalingCommand(),
      ExportCommand(), ImportCommand(), LabelCommand(),  RemoveCommand(),  ShareCommand(),
      ServeCommand(),  TokenCommand(),  StatusCommand(), StopCommand(),    EnvCommand(),
      MoveCommand(),   DoctorCommand(), ProbeCommand(),  MpiProbeCommand()};
  return commands;
}

}  // namespace ranktap::cli
