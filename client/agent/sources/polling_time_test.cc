#include "client/agent/sources/polling_time.h"

#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

TEST(PollingTime, NeitherComputingBetweenPollsNorSleepingElsewhereCounts) {
  PollingTime computing;
  PollingTime sleeping;
  for (uint64_t now = 100; now <= 1000; now += 100) {
    EXPECT_EQ(computing.Follow(now, 0), 0);
    EXPECT_EQ(sleeping.Follow(0, now), 0);
  }
}

TEST(PollingTime, ANapOfSeveralPeriodsCountsWhenItEnds) {
  PollingTime time;
  for (uint64_t now = 100; now <= 3000; now += 100)
    EXPECT_EQ(time.Follow(now / 1000 * 1000, now), now / 1000 * 1000);
}

}  // namespace
}  // namespace ranktap::agent
