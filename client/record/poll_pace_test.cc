#include "client/record/poll_pace.h"

#include <utility>

#include "gtest/gtest.h"

namespace ranktap::record {
namespace {

// A tick is a nanosecond.
constexpr uint64_t kSecond = 1'000'000'000;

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
        pace.NoteTimed(std::exchange(lead, 0) + gap, length, !finds, now, {});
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

TEST(PollPace, PollsThatAreFarApartAreAllTimed) { EXPECT_EQ(Loop().Poll(5000, 1500, 50), 5000); }

TEST(PollPace, PollsThatAreAllLongAreTimedOnceTheyAddUp) {
  Loop loop;
  loop.Poll(5000, 20, 11'000);
  EXPECT_EQ(loop.Poll(5000, 20, 11'000), 5000);
  EXPECT_EQ(loop.charged, 10'000 * 11'000);
}

TEST(PollPace, RareLongCompletionsDoNotEndIt) {
  Loop loop;
  int timed = 0;
  for (int round = 0; round < 20; ++round)
    timed += loop.Poll(310'001, 20, 50) + loop.Poll(1, 20, 1'000'000, true);
  EXPECT_LT(timed, 20 * 11'000);
}

TEST(PollPace, LongCompletionsMisplaceOnlyABoundedShareOfTheTime) {
  for (const uint64_t length : {50'000, 1'000'000, 100'000'000}) {
    for (const int polls : {1000, 10'000, 100'000}) {
      Loop loop;
      uint64_t truth = 0;
      while (loop.now < kSecond || truth < 10 * length) {
        loop.Poll(polls, 20, 50);
        loop.Poll(1, 20, length, true);
        truth += polls * 50 + length;
      }
      EXPECT_LE(truth, loop.charged + loop.now / 20 + Forgiven({}) + length)
          << length << " after " << polls;
    }
  }
}

TEST(PollPace, LongEmptyPollsAreCaughtAndThenAllTimed) {
  Loop loop;
  for (int round = 0; round < 4000; ++round) {
    loop.Poll(2000, 20, 50);
    loop.Poll(1, 20, 100'000);
  }
  // One in 31 is seen, so up to 31 more may pass before they are known to add up.
  EXPECT_GT(loop.charged, 4000 * 2000 * 50 + (4000 - 2 * 31) * 100'000 - Forgiven({}));
}

TEST(PollPace, TrustComesBackHoweverLongTheyWentOn) {
  Loop loop;
  loop.Poll(10'000, 20, 1'000'000);
  loop.Poll(20 * 1'000'000 / 70 + 1, 20, 50);
  EXPECT_EQ(loop.Poll(3100, 20, 50), 100);
}

}  // namespace
}  // namespace ranktap::record
