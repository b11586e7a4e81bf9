// The names of the RANKTAP_ environment variables that are not settings. `ranktap run`, ranks,
// agents and the collector share them.

#pragma once

namespace ranktap {

// The user's: it renames a rank's node, and so gives it another agent.
inline constexpr char kNodeVariable[] = "RANKTAP_NODE";

// From `ranktap run` to the job. These may change with any release.
inline constexpr char kRunIdVariable[] = "RANKTAP_RUN_ID";
inline constexpr char kCommandVariable[] = "RANKTAP_COMMAND";
inline constexpr char kTaskEpilogVariable[] = "RANKTAP_TASK_EPILOG";

}  // namespace ranktap
