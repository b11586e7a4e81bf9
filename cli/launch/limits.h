// Checks that this process's resource limits leave room to measure a job. `ranktap run` and the
// probes of `ranktap doctor` use it.
#pragma once

#include "absl/status/status.h"
#include "cli/launch/launcher.h"

namespace ranktap::cli {

// Fails if this process's limit would keep a rank from sharing its figures.
absl::Status CheckFileSizeLimit();

// For `ranktap run`, before it starts anything. Fails also if the limits leave too little for both
// the command and our own processes.
absl::Status CheckLimits(const Words& command);

}  // namespace ranktap::cli
