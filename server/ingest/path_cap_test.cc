#include "server/ingest/path_cap.h"

#include "core/wire/codec.h"
#include "gtest/gtest.h"
#include "server/store/test_store.h"

namespace ranktap::ingest {
namespace {

// The cap leaves room for the root and one region.
class PathCapTest : public testing::Test {
 protected:
  PathCapTest() { job_.set_id("aa"); }

  // In a transaction of its own.
  void Apply(v1::Delivery& delivery) {
    const absl::Status status = store_->Transact([&](store::Tables& tables) {
      PathCap(2).Apply(tables, job_, delivery);
      paths_ = tables.GetPaths(job_.id());
      return absl::OkStatus();
    });
    ASSERT_TRUE(status.ok()) << status;
  }

  // Also gives it a row of one call and 10 ns.
  uint64_t Name(uint64_t parent, v1::Kind kind, const char* name) {
    const uint64_t id = (*names_.add_paths() = MakePath(parent, kind, name)).id();
    rows_[{id}].Set(kCalls, 1);
    rows_[{id}].Set(kTime, 10);
    return id;
  }

  const std::unique_ptr<store::Store> store_ = store::OpenTestStore();
  v1::Job job_;
  store::Paths paths_;
  v1::Delivery names_;
  Profile rows_;
};

TEST_F(PathCapTest, LaterRowsFoldIntoOtherAndNoCallOrTimeIsLostOrDoubled) {
  const uint64_t root = Name(0, v1::KIND_REGION, "");
  const uint64_t kept = Name(root, v1::KIND_REGION, "kept");
  const uint64_t late = Name(root, v1::KIND_REGION, "late");
  Name(root, v1::KIND_REGION, "later");
  Name(late, v1::KIND_REGION, "inner");
  Name(late, v1::KIND_FUNCTION, "MPI_Send");
  Name(0, v1::KIND_VALUE, "residual");
  for (int stream = 0; stream < 2; ++stream) {  // Each says every path again.
    v1::Delivery names = names_;
    Apply(names);
  }
  v1::Delivery figures;
  *figures.add_snapshots()->mutable_rows() = Encode(rows_);
  Summary changes;
  for (const auto& [key, row] : rows_.rows()) changes[key].Add(0, row);
  *figures.add_windows()->mutable_rows() = Encode(changes);
  Apply(figures);

  const uint64_t other = PathId(root, PathKind::kRegion, kOther);
  Profile folded = DecodeProfile(figures.snapshots(0).rows());
  EXPECT_EQ(folded.rows().size(), 5);
  EXPECT_EQ(paths_.size(), 5);
  for (const auto& [key, row] : folded.rows()) EXPECT_TRUE(paths_.contains(key.path));
  EXPECT_EQ(folded[{kept}][kTime], 10);
  EXPECT_EQ(folded[{other}][kTime], 20);
  EXPECT_EQ(folded[{PathId(other, PathKind::kRegion, kOther)}][kTime], 10);
  EXPECT_EQ(folded[{PathId(other, PathKind::kFunction, "MPI_Send")}][kCalls], 1);
  EXPECT_EQ(figures.snapshots(0).rank().notices_size(), 1);
  const Spreads over_time = DecodeSummary(figures.windows(0).rows())[{other}];
  EXPECT_EQ(over_time[kCalls].total, 2);
  EXPECT_EQ(over_time.ranks, 1);
}

TEST_F(PathCapTest, AJobAtTheCapIsLeftAsItIs) {
  Name(Name(0, v1::KIND_REGION, ""), v1::KIND_REGION, "kept");
  *names_.add_snapshots()->mutable_rows() = Encode(rows_);
  for (int stream = 0; stream < 2; ++stream) {
    v1::Delivery delivery = names_;
    Apply(delivery);
    EXPECT_EQ(delivery.SerializeAsString(), names_.SerializeAsString());
  }
  EXPECT_FALSE(job_.has_folded_paths());
}

}  // namespace
}  // namespace ranktap::ingest
