// Says which calls of one site may go untimed, other than polls. Each CallRecord has one, which
// mpi::Call::Timer asks.
//
// A burst is a run of calls that each end within 2 us of the one before, as in a latency test.
// There, to read the clock would slow the program by a tenth. Anywhere else it costs little, and
// every call is timed.

#pragma once

#include <cstdint>
#include <utility>

#include "client/record/estimates.h"

namespace ranktap::record {

// All times are in ticks.
class BurstPace {
 public:
  static constexpr uint32_t kTimedAtFirst = 100;

  bool is_skipping() const { return left_ != 0; }
  void Skip() { --left_; }

  // After a timed call that ended `now`. Returns whether it goes on with a burst, or ends one. If
  // so, Decide() must follow.
  bool NoteTimed(uint64_t now, TimeUnits units) {
    const uint64_t before = streak_;
    streak_ = now <= std::exchange(deadline_, now + TurnOf(units)) ? before + 1 : 0;
    return before >= kTimedAtFirst;
  }

  // Returns whether the next calls will be untimed.
  bool Decide(uint64_t length, bool is_allowed, TimeUnits units) {
    left_ = is_allowed && streak_ != 0 && length <= TurnOf(units) ? kUntimedInRow : 0;
    deadline_ += left_ * TurnOf(units);
    return left_ != 0;
  }

 private:
  uint32_t left_ = 0;
  uint64_t streak_ = 0;
  uint64_t deadline_ = 0;  // For the end of the next timed call, if that is to go on with it.
};

}  // namespace ranktap::record
