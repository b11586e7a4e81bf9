// Repeats a step on a thread of its own, at random moments and within a share of one core. All that
// look at ranks again and again have one.

#pragma once

#include <functional>

#include "absl/time/time.h"

namespace ranktap::agent {

// It must outlive its thread, so it is never destroyed once it has started.
class PacedLoop {
 public:
  // `step` returns the mean pause that it wants before the next.
  PacedLoop(double share_of_core, std::function<absl::Duration()> step)
      : share_of_core_(share_of_core), step_(std::move(step)) {}

  // Whether its thread runs, since this call or an earlier one. For one thread only.
  bool Start();

 private:
  void Run();

  const double share_of_core_;
  const std::function<absl::Duration()> step_;
  bool is_running_ = false;
};

}  // namespace ranktap::agent
