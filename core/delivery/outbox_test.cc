#include "core/delivery/outbox.h"

#include "core/wire/codec.h"
#include "core/wire/window.h"
#include "gtest/gtest.h"

namespace ranktap {
namespace {

v1::Delivery OneCallIn(int64_t period) {
  Window window{period, period, {1}, {}, {}};
  window.vitals[{0, 0}].Set(kCalls, 1);
  v1::Delivery delivery;
  *delivery.add_windows() = window.Encode();
  return delivery;
}

v1::Delivery SnapshotOf(int rank, uint64_t revision, size_t padding = 0) {
  v1::Delivery delivery;
  v1::Snapshot& snapshot = *delivery.add_snapshots();
  snapshot.mutable_rank()->set_rank(rank);
  snapshot.mutable_rank()->set_node(std::string(padding, 'n'));
  snapshot.set_revision(revision);
  return delivery;
}

TEST(Outbox, KeepsOnlyTheLatestSnapshotOfARank) {
  Outbox outbox;
  outbox.Put(SnapshotOf(0, 1));
  outbox.Put(SnapshotOf(0, 2));
  ASSERT_EQ(outbox.After(0).snapshots_size(), 1);
  EXPECT_EQ(outbox.After(0).snapshots(0).revision(), 2);
}

TEST(Outbox, ANewCollectorHearsAllButAcknowledgedWindows) {
  Outbox outbox;
  v1::Delivery first = OneCallIn(0);
  first.mutable_job()->set_id("job");
  *first.add_paths() = MakePath(0, v1::KIND_REGION, "");
  outbox.Put(first);
  outbox.Put(SnapshotOf(0, 1));
  const uint64_t sent = outbox.newest();
  outbox.Acknowledge(sent);
  outbox.Put(OneCallIn(1));

  const v1::Delivery again = outbox.After(0);
  EXPECT_EQ(again.job().id(), "job");
  EXPECT_EQ(again.paths_size(), 1);
  EXPECT_EQ(again.snapshots_size(), 1);
  ASSERT_EQ(again.windows_size(), 1);
  EXPECT_EQ(again.windows(0).first_period(), 1);
  EXPECT_EQ(outbox.After(sent).paths_size(), 0);
}

TEST(Outbox, ALargeBacklogComesInPieces) {
  Outbox outbox;
  for (int rank = 0; rank < 100; ++rank) outbox.Put(SnapshotOf(rank, 1, 100'000));
  int ranks = 0;
  for (uint64_t sequence = 0; sequence < outbox.newest();) {
    const v1::Delivery piece = outbox.After(sequence);
    EXPECT_LT(piece.ByteSizeLong(), 2 << 20);
    ranks += piece.snapshots_size();
    sequence = piece.sequence();
  }
  EXPECT_EQ(ranks, 100);
}

TEST(Outbox, AWindowLargerThanItsLimitIsKept) {
  Outbox outbox(1);
  outbox.Put(OneCallIn(0));
  EXPECT_EQ(outbox.After(0).windows_size(), 1);
}

TEST(Outbox, WhenFullGivesUpOldDetailAndNoTotal) {
  Outbox outbox(4000);
  for (int period = 0; period < 10'000; ++period) outbox.Put(OneCallIn(period));

  const v1::Delivery kept = outbox.After(0);
  EXPECT_LT(kept.ByteSizeLong(), 5000);
  Window whole;
  for (const v1::Window& window : kept.windows()) {
    EXPECT_EQ(window.first_period(), whole.nodes.empty() ? 0 : whole.last_period + 1);
    whole.Merge(Window::Decode(window));
  }
  EXPECT_EQ(whole.vitals[{}][kCalls], 10'000);
  EXPECT_EQ(kept.windows().rbegin()->first_period(), 9'999);
}

}  // namespace
}  // namespace ranktap
