#include "server/ingest/worker.h"

#include <atomic>

#include "absl/synchronization/notification.h"
#include "gtest/gtest.h"

namespace ranktap::ingest {
namespace {

constexpr Worker::Rest kUntilAwaited = {absl::Hours(1), absl::InfiniteDuration()};

TEST(WorkerTest, CatchingUpWaitsOnlyForUrgentWork) {
  std::atomic<int> passes = 0;
  Worker worker([&] {
    ++passes;
    return kUntilAwaited;
  });
  EXPECT_TRUE(worker.CatchUp());
  EXPECT_EQ(passes, 1);
  worker.Notify(false);
  EXPECT_TRUE(worker.CatchUp());
  EXPECT_EQ(passes, 1);
  worker.Notify(true);
  EXPECT_TRUE(worker.CatchUp());
  EXPECT_EQ(passes, 2);
}

TEST(WorkerTest, APassThatBeganBeforeTheNoticeDoesNotServeIt) {
  absl::Notification has_begun;
  absl::Notification may_end;
  std::atomic<int> ended = 0;
  Worker worker([&] {
    if (ended == 0) has_begun.Notify();
    may_end.WaitForNotification();
    ++ended;
    return kUntilAwaited;
  });
  has_begun.WaitForNotification();
  worker.Notify(true);
  EXPECT_FALSE(worker.CatchUp(absl::ZeroDuration()));
  may_end.Notify();
  EXPECT_TRUE(worker.CatchUp());
  EXPECT_EQ(ended, 2);
}

TEST(WorkerTest, PassesComeUnaskedAfterTheLongestRest) {
  absl::Notification has_done_three;
  int passes = 0;
  const Worker worker([&]() -> Worker::Rest {
    if (++passes < 3) return {absl::ZeroDuration(), absl::Milliseconds(1)};
    has_done_three.Notify();
    return kUntilAwaited;
  });
  EXPECT_TRUE(has_done_three.WaitForNotificationWithTimeout(absl::Minutes(1)));
}

}  // namespace
}  // namespace ranktap::ingest
