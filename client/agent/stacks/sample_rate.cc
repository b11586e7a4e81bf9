#include "client/agent/stacks/sample_rate.h"

#include <algorithm>
#include <cmath>

namespace ranktap::agent {

void SampleRate::Spend(absl::Duration cpu, absl::Duration elapsed, double most_share) {
  constexpr int kMostDoublings = 10;
  const double share = absl::FDivDuration(cpu, elapsed);
  if (share > most_share) doublings_ += share > 4 * most_share ? 2 : 1;
  if (share < most_share / 3) --doublings_;
  doublings_ = std::clamp(doublings_, 0, kMostDoublings);
}

absl::Duration SampleRate::Interval(absl::Duration age, bool is_whole_run) const {
  const int by_age =
      std::clamp(std::ilogb(1 + absl::ToDoubleSeconds(age) / 20) + (is_whole_run ? 1 : 0), 0, 4);
  return kShortest * (1 << std::max(by_age, doublings_));
}

}  // namespace ranktap::agent
