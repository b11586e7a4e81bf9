#include "client/agent/stacks/governor.h"

#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

TEST(Governor, SettlesUnderItsShareAndRecovers) {
  Governor governor;
  const auto share = [&](int threads) {
    return absl::FDivDuration(threads * absl::Microseconds(20), governor.Interval({}, false));
  };
  for (int round = 0; round < 5; ++round)
    governor.Spend(share(128) * absl::Seconds(1), absl::Seconds(1));
  EXPECT_LT(share(128), 0.05);
  EXPECT_GT(share(128), 0.01);
  for (int round = 0; round < 9; ++round)
    governor.Spend(share(1) * absl::Seconds(1), absl::Seconds(1));
  EXPECT_EQ(governor.Interval({}, false), Governor::kShortest);
}

TEST(Governor, ALongSampleSlowsToALowRate) {
  EXPECT_EQ(Governor().Interval(absl::Seconds(10), false), Governor::kShortest);
  EXPECT_EQ(Governor().Interval({}, true), 2 * Governor::kShortest);
  EXPECT_EQ(Governor().Interval(absl::Hours(9), true), 16 * Governor::kShortest);
}

}  // namespace
}  // namespace ranktap::agent
