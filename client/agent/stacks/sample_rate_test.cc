#include "client/agent/stacks/sample_rate.h"

#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

TEST(SampleRate, SettlesUnderItsShareAndRecovers) {
  SampleRate rate;
  const auto share = [&](int threads) {
    return absl::FDivDuration(threads * absl::Microseconds(20), rate.Interval({}, false));
  };
  for (int round = 0; round < 5; ++round)
    rate.Spend(share(128) * absl::Seconds(1), absl::Seconds(1));
  EXPECT_LT(share(128), 0.05);
  EXPECT_GT(share(128), 0.01);
  for (int round = 0; round < 9; ++round) rate.Spend(share(1) * absl::Seconds(1), absl::Seconds(1));
  EXPECT_EQ(rate.Interval({}, false), SampleRate::kShortest);
}

TEST(SampleRate, ALongSampleSlowsToALowRate) {
  EXPECT_EQ(SampleRate().Interval(absl::Seconds(10), false), SampleRate::kShortest);
  EXPECT_EQ(SampleRate().Interval({}, true), 2 * SampleRate::kShortest);
  EXPECT_EQ(SampleRate().Interval(absl::Hours(9), true), 16 * SampleRate::kShortest);
}

}  // namespace
}  // namespace ranktap::agent
