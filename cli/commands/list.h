// Every subcommand. main() finds the one that was typed here, and the help and the manual list
// them.

#pragma once

#include <vector>

#include "cli/flags/command.h"

namespace ranktap::cli {

const std::vector<Command>& AllCommands();

Command RunCommand();
Command AttachCommand();
Command DetachCommand();
Command JobsCommand();
Command TopCommand();
Command ReportCommand();
Command StacksCommand();
Command SampleCommand();
Command ExportCommand();
Command CompareCommand();
Command ScalingCommand();
Command ImportCommand();
Command LabelCommand();
Command RemoveCommand();
Command ShareCommand();
Command TokenCommand();
Command ServeCommand();
Command StatusCommand();
Command StopCommand();
Command EnvCommand();
Command MoveCommand();
Command DoctorCommand();
Command ProbeCommand();
Command MpiProbeCommand();

}  // namespace ranktap::cli
