#include "client/record/burst_pace.h"

#include <cmath>

#include "gtest/gtest.h"

namespace ranktap::record {
namespace {

// One site on one thread, as mpi::Call drives it. A tick is a nanosecond.
struct Caller {
  // Returns how many of them were timed.
  int Call(int times, uint64_t gap, uint64_t length) {
    int timed = 0;
    for (; times > 0; --times) {
      now += gap;
      truth += length;
      if (pace.is_skipping() && estimates.HasCredit({})) {
        pace.Skip();
        estimates.NoteUntimedCall();
        since += estimate;
        in_mpi += estimate;
        now += length;
        continue;
      }
      if (estimates.NeedsSettling(now - since))
        in_mpi += estimates.Settle(now - since, {}).in_untimed_calls;
      since = now += length;
      in_mpi += length;
      ++timed;
      if (!pace.NoteTimed(now, {})) continue;
      estimates.NoteBurst(length, now, {});
      if (pace.Decide(length, estimates.HasCredit({}), {})) estimate = estimates.Like(length, {});
    }
    return timed;
  }

  double error() const { return static_cast<double>(in_mpi) - static_cast<double>(truth); }

  BurstPace pace;
  Estimates estimates;
  uint64_t now = 1'000'000;
  uint64_t since = now;
  uint64_t estimate = 0;
  uint64_t in_mpi = 0;
  uint64_t truth = 0;
};

TEST(BurstPace, ABurstIsTimedInFullAtFirstAndThenOneIn31) {
  Caller caller;
  EXPECT_EQ(caller.Call(102, 20, 300), 102);
  EXPECT_EQ(caller.Call(3100, 20, 300), 100);
  EXPECT_EQ(caller.error(), 0);
}

TEST(BurstPace, SlowerCallsAndShortRunsAreAllTimed) {
  EXPECT_EQ(Caller().Call(5000, 2000, 100), 5000);
  EXPECT_EQ(Caller().Call(5000, 100, 2000), 5000);
  Caller caller;
  for (int step = 0; step < 100; ++step)
    EXPECT_EQ(caller.Call(1, 5000, 100) + caller.Call(99, 20, 100), 100);
}

TEST(BurstPace, InterruptsDoNotEndIt) {
  Caller caller;
  int timed = 0;
  for (int tick = 0; tick < 1000; ++tick)
    timed += caller.Call(3000, 20, 300) + caller.Call(1, 20, 50'000);
  EXPECT_LT(timed, 3'000'000 / 10);
}

TEST(BurstPace, AnEarlyLossOfTheCoreDoesNotEndIt) {
  Caller caller;
  caller.Call(110, 20, 300);
  caller.Call(1, 20, 5'000'000);
  EXPECT_LT(caller.Call(31'000, 20, 300), 1200);
}

TEST(BurstPace, PausesMisplaceOnlyABoundedShareOfTheBursts) {
  for (const uint64_t pause : {10'000, 100'000, 1'000'000, 10'000'000}) {
    for (const int calls : {150, 1000, 10'000}) {
      for (const bool is_wait : {true, false}) {
        Caller caller;
        caller.Call(calls, 20, 300);
        caller.Call(1, Forgiven({}),
                    300);  // It uses up the first credit, which would hide a fault.
        caller.Call(kUntimedInRow, 20, 300);
        const double before = caller.error();
        constexpr int kRounds = 300;
        for (int round = 0; round < kRounds; ++round) {
          caller.Call(calls, 20, 300);
          caller.Call(1, is_wait ? 20 : pause, is_wait ? pause : 300);
        }
        // Of a wait that overdraws the credit, all may be misplaced, which the credit then repays.
        const double in_bursts = 320.0 * calls * kRounds;
        EXPECT_LE(std::abs(caller.error() - before),
                  is_wait ? in_bursts / 5 + pause : in_bursts / 10)
            << pause << " after " << calls;
      }
    }
  }
}

TEST(BurstPace, EstimatesThatAreTooLongDoNotOutrunTheClock) {
  Caller caller;
  caller.Call(102, 0, 100);
  for (int block = 0; block < 10'000; ++block) caller.Call(30, 0, 100), caller.Call(1, 0, 1900);
  EXPECT_NEAR(caller.error(), 0, 200'000);
}

}  // namespace
}  // namespace ranktap::record
