#include "client/record/poll_pace.h"

#include <utility>

#include "gtest/gtest.h"

namespace ranktap::record {
namespace {

// A tick is a nanosecond.
struct Loop {
  // Returns how many of them were timed.
  int Poll(int times, uint64_t gap, uint64_t length, bool finds = false) {
    int timed = 0;
    while (times-- > 0) {
      now += gap + length;
      if (pace.TrySkip()) {
        lead += gap + length - estimate;
        charged += estimate;
        if (finds) pace.NoteFound(lead, now, {});
      } else {
        pace.NoteTimed(std::exchange(lead, 0) + gap, length, now, {});
        charged += estimate = length;
        ++timed;
      }
    }
    return timed;
  }

  PollPace pace;
  uint64_t now = 0;
  uint64_t lead = 0;
  uint64_t estimate = 0;
  uint64_t charged = 0;
};

TEST(PollPace, ATightLoopIsTimedInFullAtFirstAndThenOneIn31) {
  Loop loop;
  EXPECT_EQ(loop.Poll(1000, 20, 50), 1000);
  EXPECT_EQ(loop.Poll(3100, 20, 50), 100);
  EXPECT_EQ(loop.charged, 4100 * 50);
}

TEST(PollPace, PollsThatAreLongOrFarApartAreAllTimed) {
  EXPECT_EQ(Loop().Poll(5000, 1500, 50), 5000);
  EXPECT_EQ(Loop().Poll(5000, 20, 11'000), 5000);
}

TEST(PollPace, OnlyTheFirstOfManyLongCompletionsIsMissed) {
  Loop loop;
  for (int round = 0; round < 100; ++round) {
    loop.Poll(10'000, 20, 50);
    loop.Poll(1, 20, 1'000'000, true);
  }
  EXPECT_EQ(loop.charged, 100 * 10'000 * 50 + 99 * 1'000'000 + 50);
}

TEST(PollPace, LongEmptyPollsAreCaughtAndThenAllTimed) {
  Loop loop;
  for (int round = 0; round < 1000; ++round) {
    loop.Poll(2000, 20, 50);
    loop.Poll(1, 20, 100'000);
  }
  EXPECT_GT(loop.charged, 1000 * 2000 * 50 + (1000 - 31) * 100'000);
}

}  // namespace
}  // namespace ranktap::record
