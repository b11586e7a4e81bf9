// Rules about how jobs end, on which `ranktap run`, the agent and the collector must agree.

#pragma once

#include <csignal>

namespace ranktap {

// The label of a job that finished, but whose command then failed.
inline constexpr char kExitStatusLabel[] = "exit_status";

// Whether the signal is one by which people, terminals and schedulers ask a job to end.
inline bool AsksToEnd(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

// For how long after a signal a job's end is put down to it. Slurm waits 30 s before it kills.
inline constexpr int kSignalExplainsSeconds = 60;

}  // namespace ranktap
