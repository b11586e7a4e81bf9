// Notices when all of a node's ranks are stopped, and when the agent itself has been, and tells
// each Rank for how long. The Node owns one.

#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "absl/time/time.h"
#include "client/agent/proc/process.h"
#include "client/agent/rank.h"

namespace ranktap::agent {

// Times are SteadyNow()'s.
//
// Slurm suspends a job by sending SIGTSTP to its tasks, and freezes all the rest 2 s later, the
// agent too. So this looks twice a second whatever the period, in time to warn the collector.
class Suspension {
 public:
  explicit Suspension(absl::Time now);

  // Call it often; it looks when that is due. True if holds() has changed.
  bool Follow(std::span<Rank* const> ranks, absl::Time now);
  absl::Time due() const { return looked_at_ + kLookEvery; }

  // See v1::Heartbeat::is_suspended.
  bool holds() const { return are_all_stopped_ || is_announced_; }

 private:
  static constexpr absl::Duration kLookEvery = absl::Milliseconds(500);

  bool IsAnnounced();

  std::optional<Process> slurm_task_;  // What Slurm started, which may be a script or a launcher.
  int looks_at_stopped_task_ = 0;
  absl::Time looked_at_;
  uint64_t cpu_ns_ = 0;  // Of all ranks.
  uint64_t own_cpu_ns_ = 0;
  bool are_all_stopped_ = false;
  bool is_announced_ = false;
};

}  // namespace ranktap::agent
