#include "client/agent/gpu/device_tally.h"

#include "gtest/gtest.h"

namespace ranktap::gpu {
namespace {

constexpr int64_t kStep = kBetweenReadingsNs;

TEST(DeviceTally, ASilenceOfTheDriverCountsForNothing) {
  DeviceTally tally;
  tally.Add({.time_ns = 0, .busy_share = 1, .watts = 100});
  tally.Add({.time_ns = kStep, .busy_share = 1, .watts = 100});
  tally.Add({.time_ns = 100 * kStep, .busy_share = 0, .watts = 100});
  tally.Add({.time_ns = 101 * kStep, .busy_share = 0, .watts = 100});
  EXPECT_EQ(tally.totals().watched_ns(), 2 * kStep);
  EXPECT_DOUBLE_EQ(tally.totals().busy_share(), 0.5);
  EXPECT_DOUBLE_EQ(tally.totals().joules(), 100);
}

TEST(DeviceTally, AnIdleDeviceIsNotSlowedByItsLowClock) {
  DeviceTally tally;
  tally.Add({.time_ns = 0});
  tally.Add({.time_ns = kStep, .busy_share = 0, .megahertz = 200, .causes = kHeat});
  tally.Add({.time_ns = 2 * kStep, .busy_share = 1, .megahertz = 1900, .causes = 0});
  EXPECT_EQ(tally.totals().slowed_share(), 0);
  EXPECT_EQ(tally.totals().slowed_by_size(), 0);
  EXPECT_DOUBLE_EQ(tally.totals().megahertz(), 1900);
}

}  // namespace
}  // namespace ranktap::gpu
