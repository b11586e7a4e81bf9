// Looking inside a job's ranks, for their stacks or for a sample of where their time goes.
// `ranktap stacks` and `ranktap sample` take a new look; `ranktap report` shows one that the job
// keeps.

#pragma once

#include <optional>

#include "cli/flags/options.h"
#include "cli/rpc/client.h"

namespace ranktap::cli {

inline constexpr Option kKeptOption = {"kept", "", "Take nothing, and show what the job keeps"};
inline constexpr Option kTreeAsJsonOption = {"json", "", "Print the API's CallTree as JSON"};

// The whole run's sample, or else the latest of the kind that any rank has answered.
absl::StatusOr<std::optional<v1::CallTree>> KeptTree(const Client& client, const v1::Job& job,
                                                     v1::Inspection::Kind kind,
                                                     const RankList& ranks);

// Inspects the job and waits for its answers; or, if it has ended, gives what it keeps.
absl::StatusOr<v1::CallTree> Inspect(const Invocation& invocation, v1::Inspection inspection);

}  // namespace ranktap::cli
