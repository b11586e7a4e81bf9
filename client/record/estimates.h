// Keeps one thread's estimates honest. Calls that go untimed (see poll_pace.h and burst_pace.h) are
// each given an estimate, which comes out of the time that leads up to the next timed call. Each
// Recorder has one Estimates, with which mpi::Call settles that lead.

#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace ranktap::record {

// In ticks, as all times here are.
struct TimeUnits {
  uint64_t microsecond = 1000;
  uint64_t clock_read = 0;
};

// With the timed one, a prime: loops rarely share it.
inline constexpr uint32_t kUntimedInRow = 30;

// The longest that a call of a burst may take, with what leads up to it.
inline uint64_t TurnOf(TimeUnits units) { return 2 * units.microsecond; }

// So much of pauses may be misplaced before any call is timed on their account. The agent's own
// start may take the rank's core for some milliseconds.
constexpr uint64_t Forgiven(TimeUnits units) { return 25'000 * units.microsecond; }

class Estimates {
 public:
  // For a call of a burst. Unlike a poll, it might have been waiting.
  void NoteUntimedCall() { plain_lead_ = kAfterUntimedCall; }

  // `lead` is negative if estimates have run ahead of the clock.
  bool NeedsSettling(uint64_t lead) const { return lead > plain_lead_; }

  struct Parts {
    uint64_t outside_mpi;
    uint64_t in_untimed_calls;  // Besides their estimates.
  };

  // What estimates took too much is owed, and paid from later leads.
  Parts Settle(uint64_t lead, TimeUnits units) {
    const int64_t balance = static_cast<int64_t>(lead) - owed_;
    // Nothing tells whether a pause was inside those calls or between them. They get half of as
    // much as the credit covers.
    const auto plain = static_cast<int64_t>(2 * TurnOf(units));
    const int64_t pause =
        plain_lead_ == kAfterUntimedCall ? std::max<int64_t>(balance - plain, 0) : 0;
    const uint64_t inside = std::clamp<int64_t>(Credit(units), 0, pause) / 2;
    spent_ += pause;
    // More than this comes of two cores' clocks that differ.
    owed_ = std::clamp<int64_t>(-balance, 0, 10 * MostOwed(units));
    plain_lead_ = owed_ > 0 ? kWhileOwing : INT64_MAX;
    return {std::max<int64_t>(balance, 0) - inside, inside};
  }

  // For the calls like one that was timed. It shrinks as more is owed, so that the time in MPI
  // cannot outrun the clock.
  uint32_t Like(uint64_t length, TimeUnits units) const {
    const int64_t most = MostOwed(units);
    return static_cast<uint32_t>((length - std::min(length, units.clock_read)) *
                                 (most - std::min(owed_, most)) / most);
  }

  // After a timed call of a burst. A fifth of the time in bursts is earned as credit, and pauses in
  // them use it up. That bounds what is misplaced, but for the pause that overdraws the credit.
  // With less, the interrupts of a virtual machine would be enough to keep all calls timed.
  void NoteBurst(uint64_t length, uint64_t now, TimeUnits units) {
    const uint64_t span = now - std::exchange(burst_noted_at_, now);
    if (length > TurnOf(units)) {
      spent_ += length;
    } else if (span <= (kUntimedInRow + 1) * TurnOf(units)) {
      spent_ -= std::min(spent_, span / 5);
    }
  }
  // Whether the calls of a burst may go untimed.
  bool HasCredit(TimeUnits units) const { return Credit(units) >= 0; }

 private:
  static constexpr uint64_t kAfterUntimedCall = 0;
  static constexpr uint64_t kWhileOwing = 1;

  int64_t Credit(TimeUnits units) const { return static_cast<int64_t>(Forgiven(units) - spent_); }

  static int64_t MostOwed(TimeUnits units) {
    return static_cast<int64_t>(100 * std::max<uint64_t>(units.microsecond, 1));
  }

  uint64_t plain_lead_ = INT64_MAX;  // The longest that needs no settling.
  int64_t owed_ = 0;
  uint64_t spent_ = 0;  // Of the credit.
  uint64_t burst_noted_at_ = 0;
};

}  // namespace ranktap::record
