// Chooses how often the Sampler samples threads, so that the agent's share of a core stays small.

#pragma once

#include "absl/time/time.h"

namespace ranktap::agent {

class SampleRate {
 public:
  // No whole number of milliseconds, which a program's own rhythm might match.
  static constexpr absl::Duration kShortest = absl::Microseconds(4013);

  static constexpr double kUsualShare = 0.025;

  // Takes the CPU time that sampling has cost in the `elapsed` time since the last call.
  void Spend(absl::Duration cpu, absl::Duration elapsed, double most_share = kUsualShare);

  // What one sample wants. An old one has enough counts to go on more slowly, and one of the whole
  // run, which nobody is waiting for, starts so.
  absl::Duration Interval(absl::Duration age, bool is_whole_run) const;

 private:
  int doublings_ = 0;
};

}  // namespace ranktap::agent
