#include "client/agent/io_watch.h"

#include <utility>

#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

// Idle and silent seconds after ten looks a second apart, with so many bytes in each.
std::pair<uint64_t, uint64_t> After(uint64_t own, uint64_t others, bool may_await_thread = true) {
  constexpr uint64_t kSecond = 1'000'000'000;
  IoWatch watch;
  for (uint64_t look = 1; look <= 10; ++look)
    watch.Look({look * own, look * (own + others)}, kSecond, may_await_thread);
  return {watch.idle_ns() / kSecond, watch.silent_ns() / kSecond};
}

using Times = std::pair<uint64_t, uint64_t>;

TEST(IoWatch, TellsALogFromACheckpoint) {
  EXPECT_EQ(After(0, 0), Times(10, 10));
  EXPECT_EQ(After(160, 0), Times(10, 0));
  EXPECT_EQ(After(1 << 20, 0), Times(0, 0));
}

TEST(IoWatch, AnotherThreadCountsOnlyForACheckpointThatMayBeAwaited) {
  EXPECT_EQ(After(0, 160), Times(10, 10));
  EXPECT_EQ(After(0, 1 << 20), Times(0, 10));
  EXPECT_EQ(After(0, 1 << 20, false), Times(10, 10));
}

}  // namespace
}  // namespace ranktap::agent
