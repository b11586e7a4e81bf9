// The clock that a rank and its agent share. Ranks record times in its ticks, and whoever reads a
// segment turns those into nanoseconds.

#pragma once

#include <cstdint>
#include <ctime>

#include "client/arch/cpu.h"

namespace ranktap::segment {

// Zero if the clock cannot be read.
inline uint64_t NanosecondsOn(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

inline uint64_t MonotonicNanoseconds() { return NanosecondsOn(CLOCK_MONOTONIC); }

// Counts ticks: the CPU's own where they keep a constant rate, else those of a function.
class Clock {
 public:
  static Clock Of(bool counter) { return Clock(counter ? nullptr : MonotonicNanoseconds); }
  explicit Clock(uint64_t (*read)()) : read_(read) {}

  bool is_counter() const { return read_ == nullptr; }

  uint64_t Now() const {
    if (is_counter()) [[likely]]
      return arch::ReadTicks();
    return read_();
  }

 private:
  uint64_t (*read_)();
};

// One instant on both clocks. Two of them give the length of a tick.
struct Instant {
  // Takes the tightest of a few tries, since the thread may be descheduled during one.
  static Instant Now(Clock clock) {
    Instant best;
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 5; ++attempt) {
      const uint64_t before = clock.Now();
      const uint64_t nanoseconds = MonotonicNanoseconds();
      const uint64_t gap = clock.Now() - before;
      if (gap < tightest) {
        tightest = gap;
        best = {before + gap / 2, nanoseconds};
      }
    }
    return best;
  }

  uint64_t ticks = 0;
  uint64_t nanoseconds = 0;
};

// Waits until `origin` is `age` nanoseconds old. A millisecond gives it to a few parts in 100,000.
inline double NanosecondsPerTick(Clock clock, Instant origin, uint64_t age = 1'000'000) {
  if (!clock.is_counter()) return 1;
  for (uint64_t so_far = 0; (so_far = MonotonicNanoseconds() - origin.nanoseconds) < age;) {
    const timespec rest = {0, static_cast<long>(age - so_far)};
    nanosleep(&rest, nullptr);
  }
  const Instant now = Instant::Now(clock);
  return static_cast<double>(now.nanoseconds - origin.nanoseconds) /
         static_cast<double>(now.ticks - origin.ticks);
}

}  // namespace ranktap::segment
