// Estimates how long a rank has slept between polls that found nothing. That time is outside MPI,
// but it is waiting and not work. A PollingSource has one.

#pragma once

#include <algorithm>
#include <cstdint>

namespace ranktap::agent {

// The library knows how long the gaps between such polls were, and the kernel for how long the rank
// wanted no core. A gap in which it computes must not count, so this takes what both allow.
class PollingTime {
 public:
  // Both are since the rank's start, as is the result.
  uint64_t Follow(uint64_t gaps_ns, uint64_t asleep_ns) {
    // A gap is known only when it ends, so sleep is held over for a while.
    constexpr uint64_t kLongestNapNs = 2'000'000'000;
    const auto advance = [](uint64_t& known, uint64_t now) {
      const uint64_t more = now - std::min(now, known);
      known += more;
      return more;
    };
    unclaimed_ns_ = std::min(unclaimed_ns_, kLongestNapNs) + advance(asleep_ns_, asleep_ns);
    const uint64_t claimed = std::min(advance(gaps_ns_, gaps_ns), unclaimed_ns_);
    // Sleep from before a gap that has ended belongs to no later one.
    unclaimed_ns_ = claimed > 0 ? std::min(unclaimed_ns_ - claimed, claimed) : unclaimed_ns_;
    return total_ns_ += claimed;
  }

 private:
  uint64_t gaps_ns_ = 0;
  uint64_t asleep_ns_ = 0;
  uint64_t unclaimed_ns_ = 0;
  uint64_t total_ns_ = 0;
};

}  // namespace ranktap::agent
