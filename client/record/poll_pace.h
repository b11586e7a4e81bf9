// Says which polls (MPI_Test or MPI_Iprobe, say) of one call site may go untimed. Each CallRecord
// has one, which mpi::Call::Poll() asks. To read the clock twice costs more than a poll that finds
// nothing, and some programs make millions a second.
//
// Only short polls in a tight loop qualify. Each untimed one is taken to last as long as the latest
// that was timed. A long poll is where MPI copies a message or yields the core, and an estimate
// would miss most such. So all are timed while long ones come to more than a twentieth of the time,
// and to more than Forgiven() besides.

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
  bool NoteTimed(uint64_t lead, uint64_t length, bool is_empty, uint64_t now, TimeUnits units) {
    const uint64_t polls = is_skipping_ ? kUntimedInRow + 1 : 1;  // That this one stands for.
    // The untimed ones that find something come to NoteFound() themselves.
    if (length > 10 * units.microsecond) NoteLong(is_empty ? polls : 1, length, now, units);
    const bool is_tight = lead <= units.microsecond * polls;
    if (is_tight && tight_polls_ < kTimedAtFirst) ++tight_polls_;
    is_skipping_ = is_tight && tight_polls_ == kTimedAtFirst && IsTrusted(now, units);
    left_ = is_skipping_ ? kUntimedInRow : 0;
    return is_skipping_;
  }

  // After an untimed poll that found something, and so may have taken all of `lead`.
  void NoteFound(uint64_t lead, uint64_t now, TimeUnits units) {
    if (lead <= units.microsecond * kUntimedInRow) return;
    NoteLong(1, lead, now, units);
    left_ = 0;
  }

 private:
  // A long poll is repaid by this many times its length.
  static constexpr uint64_t kRepayment = 20;

  // However many there have been, trust comes back once the last is repaid.
  void NoteLong(uint64_t polls, uint64_t length, uint64_t now, TimeUnits units) {
    const uint64_t due = std::max(repaid_at_, now) + kRepayment * polls * length;
    const uint64_t latest = now + kRepayment * (Forgiven(units) + length);
    repaid_at_ = std::max(repaid_at_, std::min(due, latest));
  }

  bool IsTrusted(uint64_t now, TimeUnits units) const {
    return repaid_at_ <= now + kRepayment * Forgiven(units);
  }

  uint32_t left_ = 0;
  uint32_t tight_polls_ = 0;
  bool is_skipping_ = false;
  uint64_t repaid_at_ = 0;
};

}  // namespace ranktap::record
