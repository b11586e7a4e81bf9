#include "tests/scorecard/score.h"

#include "gtest/gtest.h"

namespace ranktap::scorecard {
namespace {

// `tools/bench diagnosis` plays many more, and larger ones.
void ExpectPerfect(std::span<const Case> cases) {
  constexpr int kRunsOfEach = 4;
  constexpr int kMostRanks = 48;
  uint64_t seed = 0;
  for (const Case& played : cases) {
    for (int run = 0; run < kRunsOfEach; ++run) {
      const Mark mark = Score(played, ++seed, kMostRanks);
      EXPECT_TRUE(mark.IsPerfect(played)) << mark.story;
    }
  }
}

TEST(Scorecard, EachFaultIsFoundOnceWithItsRanksPlaceAndTimes) { ExpectPerfect(Faults()); }

TEST(Scorecard, AHealthyJobNeverGetsAFinding) { ExpectPerfect(Habits()); }

}  // namespace
}  // namespace ranktap::scorecard
