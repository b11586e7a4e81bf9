// What each version of each format holds must open in every later release. Never remake the
// samples.

#include <fcntl.h>

#include "core/delivery/journal.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/ingest/import.h"
#include "server/ingest/journal_follower.h"
#include "server/query/queries.h"

namespace ranktap {
namespace {

// All hold examples/stencil.cc on two ranks, for 30 steps.
void ExpectTheStencil(store::Store& store, int size = 40) {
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
  EXPECT_EQ(halo->figures().at("sent_bytes").total(), 60 * (size + 2) * 8);

  v1::GetTimelineRequest timeline;
  timeline.set_job(job.id());
  EXPECT_EQ(query::GetTimeline(store, timeline).value().steps(0).ranks(), 2);
}

std::unique_ptr<store::Store> OpenCopyOf(const std::string& name) {
  const fs::path copy = testing::TempDir() + name;
  EXPECT_TRUE(ReplaceFile(copy, ReadFile("tests/samples/" + name).value()).ok());
  return store::Store::Open(copy).value();
}

TEST(Samples, AStoreOfVersion1OpensAndGainsTheLaterTables) {
  const auto store = OpenCopyOf("store-1.sqlite");
  ExpectTheStencil(*store);
  v1::ListInspectionsRequest request;
  request.set_job("stencil");
  EXPECT_TRUE(query::ListInspections(*store, request).ok());
}

// These have a label and a sample too.
void ExpectTheSampledStencil(store::Store& store) {
  ExpectTheStencil(store, 500);
  EXPECT_EQ(query::GetJob(store, "stencil").value().labels().at("size"), "500");
  v1::GetCallTreeRequest sample;
  sample.set_job("stencil");
  sample.set_inspection(1);
  EXPECT_EQ(query::GetCallTree(store, sample).value().nodes(0).frame().function(), "main");
}

TEST(Samples, AStoreOfVersion2Opens) { ExpectTheSampledStencil(*OpenCopyOf("store-2.sqlite")); }

TEST(Samples, AStoreOfVersion3OpensWithItsTokens) {
  const auto store = OpenCopyOf("store-3.sqlite");
  ExpectTheSampledStencil(*store);
  const auto tokens = store->Read([](store::Tables& tables) {
    return absl::StatusOr<std::vector<v1::Token>>(tables.registry().ListTokens());
  });
  ASSERT_EQ(tokens.value().size(), 2);
  EXPECT_EQ(tokens->front().job(), "002ebd63edc5");
  EXPECT_EQ(tokens->back().user(), "ada");
}

TEST(Samples, AStoreOfVersion4Opens) { ExpectTheSampledStencil(*OpenCopyOf("store-4.sqlite")); }

// This one has a simulated job of 300 ranks too, and so a block.
TEST(Samples, AStoreOfVersion5Opens) {
  const auto store = OpenCopyOf("store-5.sqlite");
  ExpectTheSampledStencil(*store);
  v1::GetTrafficRequest request;
  request.set_job("simulated");
  EXPECT_EQ(query::GetTraffic(*store, request).value().pair_count(), 600);
}

// Here each record is a piece of its own.
class InPieces : public testing::Test {
 protected:
  absl::Status Import() { return ingest::Import(*store_, *file_, "sample").status(); }
  std::string Trouble() {
    return std::string(query::GetJob(*store_, "stencil").status().message());
  }

  int commits_left_ = INT32_MAX;
  const Descriptor file_{open("tests/samples/version-1.ranktap", O_RDONLY)};
  const std::unique_ptr<store::Store> store_ =
      store::Store::Open(":memory:", {.may_write =
                                          [this] {
                                            return commits_left_-- > 0
                                                       ? absl::OkStatus()
                                                       : absl::UnavailableError("killed");
                                          },
                                      .piece = absl::ZeroDuration()})
          .value();
};

TEST_F(InPieces, AnImportThatIsCutShortSaysSoAndCanBeRepeated) {
  commits_left_ = 1;
  EXPECT_FALSE(Import().ok());
  EXPECT_THAT(Trouble(), testing::HasSubstr("is being imported"));
  commits_left_ = INT32_MAX;
  ASSERT_TRUE(Import().ok());
  ExpectTheSampledStencil(*store_);
}

TEST_F(InPieces, SoDoesARemoval) {
  ASSERT_TRUE(Import().ok());
  const std::string id = query::GetJob(*store_, "stencil").value().id();
  commits_left_ = 2;
  EXPECT_FALSE(store_->DeleteJob(id).ok());
  EXPECT_THAT(Trouble(), testing::HasSubstr("is being removed"));
  commits_left_ = INT32_MAX;
  ASSERT_TRUE(store_->DeleteJob(id).ok());
  EXPECT_EQ(
      store_
          ->Read([&](store::Tables& tables) { return absl::StatusOr<uint64_t>(tables.SizeOf(id)); })
          .value(),
      0);
}

TEST(Samples, AnArchiveOfVersion1IsImported) {
  const auto store = store::Store::Open(":memory:").value();
  const Descriptor file(open("tests/samples/version-1.ranktap", O_RDONLY));
  ASSERT_TRUE(ingest::Import(*store, *file, "sample").ok());
  ExpectTheSampledStencil(*store);
}

TEST(Samples, AJournalOfVersion1IsTakenIn) {
  const auto store = store::Store::Open(":memory:").value();
  ingest::ConnectedAgents agents;
  ingest::Committer committer(*store, agents);
  EXPECT_TRUE(ingest::JournalFollower("tests/samples", committer, {.owns_them = false}).CatchUp());
  committer.examiner().CatchUp();
  ExpectTheStencil(*store);
}

}  // namespace
}  // namespace ranktap
