#pragma once

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/launch/child.h"
#include "cli/launch/program.h"

namespace ranktap::cli {

// The variable by which the jobs of one run are found again.
inline constexpr char kRunIdVariable[] = "RANKTAP_RUN_ID";

// The invocation's command, with what its ranks need to be measured.
absl::StatusOr<Launch> PlanLaunch(const Invocation& invocation);

}  // namespace ranktap::cli
