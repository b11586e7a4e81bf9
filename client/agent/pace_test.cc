#include "client/agent/pace.h"

#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

TEST(Pace, GivesARateAndWhatIsLeft) {
  Pace pace;
  EXPECT_EQ(pace.Follow({500, 7}, {500, 7}, 1000).per_second(), 0);
  const v1::Progress progress = pace.Follow({500, 7}, {600, 17}, 1000);
  EXPECT_EQ(progress.per_second(), 10);
  EXPECT_EQ(progress.remaining_ns(), 40'000'000'000);
}

TEST(Pace, ForgetsAnEarlierSpeed) {
  Pace pace;
  v1::Progress progress;
  for (int second = 0, done = 0; second <= 1400; done += ++second <= 1000 ? 10 : 2)
    progress = pace.Follow({0, 0}, {1.0 * done, 1.0 * second}, 0);
  EXPECT_EQ(progress.per_second(), 2);
  EXPECT_EQ(progress.remaining_ns(), 0);
}

TEST(Pace, StartsAfreshWhenTheCountDoes) {
  Pace pace;
  pace.Follow({0, 0}, {90, 1}, 100);
  EXPECT_EQ(pace.Follow({0, 0}, {1, 2}, 100).per_second(), 0);
  EXPECT_EQ(pace.Follow({0, 0}, {4, 3}, 100).per_second(), 3);
}

}  // namespace
}  // namespace ranktap::agent
