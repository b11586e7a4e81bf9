// Keeps the stacks of ranks that have stopped advancing in their node's heartbeat. The Node owns
// one.

#pragma once

#include <future>
#include <map>
#include <span>

#include "client/agent/inspector.h"

namespace ranktap::agent {

// The stacks are taken unasked, just before the job's limit for a stall, so that a finding has them
// from the start, and so does a journal.
class StallStacks {
 public:
  // `inspector` must outlive it.
  StallStacks(Inspector& inspector, absl::Duration limit, absl::Duration period);

  // Once a period, when the heartbeat has its standings.
  void Follow(std::span<Rank* const> ranks, absl::Time now, v1::Heartbeat& heartbeat);
  // True if it has put new stacks in.
  bool Collect(v1::Heartbeat& heartbeat);

 private:
  void Publish(v1::Heartbeat& heartbeat);

  Inspector& inspector_;
  const absl::Duration take_after_;
  const absl::Duration retake_after_;
  std::future<StackCounts> taking_;
  absl::Time taken_at_;
  std::map<int, bool> still_stands_;  // For each rank that was taken.
  StackCounts counts_;
  uint64_t revision_ = 0;
};

}  // namespace ranktap::agent
