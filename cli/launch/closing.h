#pragma once

#include "cli/command.h"
#include "cli/launch/child.h"

namespace ranktap::cli {

// Waits a moment for the run's jobs to be whole at the collector, and sums them up on stderr.
void CloseRun(const Invocation& invocation, const Launch& launch, Ending ending);

}  // namespace ranktap::cli
