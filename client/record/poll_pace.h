// Says which polls (MPI_Test or MPI_Iprobe, say) of one call site may go untimed. Each CallRecord
// has one, which mpi::Call::Poll() asks. To read the clock twice costs more than a poll that finds
// nothing, and some programs make millions a second.
//
// Only short polls in a tight loop qualify. Each untimed one is taken to last as long as the latest
// that was timed. A long poll is where MPI copies a message or yields the core, and an estimate
// would miss most such, so after one all are timed for many times its length.

#pragma once

#include <algorithm>
#include <cstdint>

#include "client/record/estimates.h"

namespace ranktap::record {

// All times are in ticks.
class PollPace {
 public:
  static constexpr uint32_t kTimedAtFirst = 1000;

  // If so, this poll counts as an untimed one.
  bool TrySkip() {
    if (left_ == 0) return false;
    --left_;
    return true;
  }

  // After a timed poll that ended `now`. `lead` is the time outside MPI since the last timed call.
  // Returns whether the next will be untimed.
  bool NoteTimed(uint64_t lead, uint64_t length, uint64_t now, TimeUnits units) {
    if (length > 10 * units.microsecond) Distrust(length, now);
    const bool is_tight = lead <= units.microsecond * (is_skipping_ ? kUntimedInRow + 1 : 1);
    if (is_tight && tight_polls_ < kTimedAtFirst) ++tight_polls_;
    is_skipping_ = is_tight && tight_polls_ == kTimedAtFirst && now >= trusted_at_;
    left_ = is_skipping_ ? kUntimedInRow : 0;
    return is_skipping_;
  }

  // After an untimed poll that found something, and so may have taken all of `lead`.
  void NoteFound(uint64_t lead, uint64_t now, TimeUnits units) {
    if (lead > units.microsecond * kUntimedInRow) Distrust(lead, now);
  }

 private:
  void Distrust(uint64_t length, uint64_t now) {
    trusted_at_ = std::max(trusted_at_, now + 20 * length);
    left_ = 0;
  }

  uint32_t left_ = 0;
  uint32_t tight_polls_ = 0;
  bool is_skipping_ = false;
  uint64_t trusted_at_ = 0;
};

}  // namespace ranktap::record
