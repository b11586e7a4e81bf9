// What version 1 of each format holds must open in every later release. Never remake the samples.

#include "core/delivery/journal.h"
#include "gtest/gtest.h"
#include "server/ingest/follower.h"
#include "server/query/queries.h"

namespace ranktap {
namespace {

// Both hold examples/stencil.cc on two ranks, for 30 steps of size 40.
void ExpectTheStencil(store::Store& store) {
  const v1::Job job = query::GetJob(store, "stencil").value();
  EXPECT_EQ(job.state(), v1::Job::FINISHED);
  EXPECT_EQ(job.measured_ranks(), 2);

  v1::ListRowsRequest rows;
  rows.set_job(job.id());
  const v1::ListRowsResponse page = query::ListRows(store, rows).value();
  const auto halo = std::find_if(page.rows().begin(), page.rows().end(),
                                 [](const v1::Row& row) { return row.name() == "halo"; });
  ASSERT_NE(halo, page.rows().end());
  EXPECT_EQ(halo->figures().at("calls").total(), 60);
  EXPECT_EQ(halo->figures().at("sent_bytes").total(), 60 * 42 * 8);

  v1::GetTimelineRequest timeline;
  timeline.set_job(job.id());
  EXPECT_EQ(query::GetTimeline(store, timeline).value().steps(0).ranks(), 2);
}

TEST(Samples, AStoreOfVersion1Opens) {
  const fs::path copy = testing::TempDir() + "store";
  ASSERT_TRUE(ReplaceFile(copy, ReadFile("tests/samples/store-1.sqlite").value()).ok());
  ExpectTheStencil(*store::Store::Open(copy).value());
}

TEST(Samples, AJournalOfVersion1IsTakenIn) {
  const auto store = store::Store::Open(":memory:").value();
  ingest::Hub hub;
  ingest::Committer committer(*store, hub);
  EXPECT_TRUE(ingest::Follower("tests/samples", committer, {.owns_them = false}).CatchUp());
  ExpectTheStencil(*store);
}

}  // namespace
}  // namespace ranktap
