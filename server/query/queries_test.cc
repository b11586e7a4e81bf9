#include "server/query/queries.h"

#include "core/wire/codec.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/ingest/examiner.h"
#include "server/store/test_store.h"

namespace ranktap::query {
namespace {

using ::testing::ElementsAre;

class QueriesTest : public testing::Test {
 protected:
  void Deliver(const std::string& id, v1::Delivery delivery, const std::string& name = "",
               int64_t start = 1) {
    v1::Job& job = *delivery.mutable_job();
    job.set_id(id);
    job.set_name(name);
    if (job.ranks() == 0) job.set_ranks(4);
    job.set_period_ns(1000);
    job.mutable_start_time()->set_seconds(start);
    ingest::Arrival arrival{id, std::move(delivery), absl::UnixEpoch()};
    ASSERT_TRUE(store_
                    ->Transact([&](store::Tables& tables) {
                      ingest::Batch batch(tables);
                      absl::Status status = batch.Add(arrival);
                      batch.Finish();
                      ingest::ExamineAtOnce(tables, id);
                      return status;
                    })
                    .ok());
  }

  std::string IdOf(const std::string& name) {
    const auto job = GetJob(*store_, name);
    return job.ok() ? job->id() : absl::StatusCodeToString(job.status().code());
  }

  // Ranks 0 to 2 spend 0, 10 and 20% of the period in MPI. Rank 3 does not report.
  static v1::Window WindowOf(int64_t period) {
    Window window{period, period, {1}};
    for (int rank = 0; rank < 3; ++rank) {
      window.vitals[{0, rank}].Set(kTime, 1000);
      window.vitals[{0, rank}].Set(kMpiTime, uint64_t{100} * rank);
    }
    return window.Encode();
  }

  v1::Timeline TimelineOf(int max_steps, int max_bands) {
    v1::GetTimelineRequest request;
    request.set_job("last");
    request.set_max_steps(max_steps);
    request.set_max_bands(max_bands);
    request.set_metric("mpi_time_ns");
    return GetTimeline(*store_, request).value();
  }

  std::unique_ptr<store::Store> store_ = store::OpenTestStore();
};

TEST_F(QueriesTest, StretchesCompareByProgressOverTheTimeThatWasMeasured) {
  const v1::Path progress = MakePath(0, v1::KIND_VALUE, "(progress)");
  v1::Delivery delivery;
  *delivery.add_paths() = progress;
  delivery.add_snapshots()->mutable_rank()->set_state(v1::Rank::RUNNING);
  // It is steady for 20 periods, the last of which is a tenth of one, and then stands for 10.
  for (int period = 0; period < 30; ++period) {
    Window window{period, period, {1}};
    window.vitals[{}].Set(kTime, period == 19 ? 100 : 1000);
    Figures done;
    done.SetNumber(kValue, std::min(1000 * (period + 1), 19'100));
    if (period < 20) window.rows[{progress.id()}] = Spreads::Of(0, done);
    *delivery.add_windows() = window.Encode();
  }
  Deliver("aaaaaaaaaaaa", delivery);
  const auto speed_up = [&](int64_t first, int64_t end) {
    v1::CompareJobsRequest request;
    request.set_a("last");
    request.set_b("last");
    request.mutable_a_range()->set_end_ns(10'000);
    request.mutable_b_range()->set_begin_ns(1000 * first);
    request.mutable_b_range()->set_end_ns(1000 * end);
    return CompareJobs(*store_, request).value().speed_up();
  };
  EXPECT_DOUBLE_EQ(speed_up(10, 20), 1);
  EXPECT_DOUBLE_EQ(speed_up(10, 30), 8100.0 / 18'100);
}

TEST_F(QueriesTest, AWatchOfALostJobEndsOnceItIsGivenUp) {
  v1::Delivery delivery;
  *delivery.add_windows() = WindowOf(0);
  Deliver("aaaaaaaaaaaa", delivery);
  v1::WatchJobRequest request;
  request.set_job("last");
  EXPECT_FALSE(NewsOf(*store_, request, false).value().is_last);
  const News last = NewsOf(*store_, request, true).value();
  EXPECT_TRUE(last.is_last);
  EXPECT_EQ(last.response.steps_size(), 1);
  request.set_cursor("5-5");
  EXPECT_THAT(NewsOf(*store_, request, true).status().ToString(), testing::HasSubstr("cursor: "));
}

TEST_F(QueriesTest, APageOfLargeJobsStaysUnderGrpcsLimit) {
  for (int i = 0; i < 50; ++i)
    Deliver(std::to_string(100'000'000'000 + i), {}, std::string(100'000, 'x'), i);
  int count = 0;
  v1::ListJobsRequest request;
  do {
    const v1::ListJobsResponse page = ListJobs(*store_, request).value();
    EXPECT_LT(page.ByteSizeLong(), 4 << 20);
    count += page.jobs_size();
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(count, 50);
}

TEST_F(QueriesTest, AJobGoesByItsIdPrefixOrName) {
  EXPECT_EQ(IdOf("last"), "NOT_FOUND");
  Deliver("ab1", {}, "melt", 1);
  Deliver("ab2", {}, "melt", 3);
  Deliver("cd3", {}, "cd", 2);
  Deliver("ef4", {}, "cd", 1);
  EXPECT_EQ(IdOf("ab1"), "ab1");
  EXPECT_EQ(IdOf(" EF"), "ef4");
  EXPECT_EQ(IdOf("melt"), "ab2");
  EXPECT_EQ(IdOf("last"), "ab2");
  EXPECT_EQ(IdOf("ab"), "INVALID_ARGUMENT");
  EXPECT_EQ(IdOf("%"), "NOT_FOUND");
  EXPECT_EQ(IdOf(""), "INVALID_ARGUMENT");
}

TEST_F(QueriesTest, ASupersededStartGoesOnlyByItsId) {
  Deliver("ab1", {}, "melt", 1);
  Deliver("ab2", {}, "melt", 2);
  ASSERT_TRUE(store_
                  ->Transact([](store::Tables& tables) {
                    v1::Job start = tables.GetJob("ab2").value();
                    start.set_is_superseded(true);
                    tables.PutJob(start);
                    return absl::OkStatus();
                  })
                  .ok());
  EXPECT_EQ(IdOf("last"), "ab1");
  EXPECT_EQ(IdOf("melt"), "ab1");
  EXPECT_EQ(IdOf("ab2"), "ab2");
}

TEST_F(QueriesTest, PagesOfJobsThatStartedTogetherMissNone) {
  for (const char* id : {"a", "b", "c"}) Deliver(id, {});
  std::vector<std::string> ids;
  v1::ListJobsRequest request;
  request.set_page_size(2);
  do {
    const v1::ListJobsResponse page = ListJobs(*store_, request).value();
    for (const v1::Job& job : page.jobs()) ids.push_back(job.id());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_THAT(ids, ElementsAre("c", "b", "a"));
}

TEST_F(QueriesTest, EachPageOfRowsIsMergedOverAllRanks) {
  v1::Delivery delivery;
  for (int rank = 0; rank < 2; ++rank) {
    Profile profile;
    for (int region = 0; region < 20; ++region) {
      *delivery.add_paths() =
          MakePath(0, v1::KIND_REGION, std::to_string(rank == 0 ? region : 19 - region));
      profile[{delivery.paths().rbegin()->id()}].Set(kCalls, 1 + rank);
    }
    v1::Snapshot& snapshot = *delivery.add_snapshots();
    snapshot.mutable_rank()->set_rank(rank);
    *snapshot.mutable_rows() = Encode(profile);
  }
  Deliver("a", delivery);

  std::set<std::string> names;
  v1::ListRowsRequest request;
  request.set_job("a");
  request.set_page_size(3);
  do {
    const v1::ListRowsResponse page = ListRows(*store_, request).value();
    for (const v1::Row& row : page.rows()) {
      EXPECT_TRUE(names.insert(row.name()).second);
      EXPECT_EQ(row.figures().at("calls").total(), 3);
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(names.size(), 20);
}

TEST_F(QueriesTest, ATimelineShowsWhatIsMissingAsMissing) {
  v1::Delivery delivery;
  for (int period : {0, 2}) *delivery.add_windows() = WindowOf(period);
  Deliver("a", delivery);

  const v1::Timeline timeline = TimelineOf(0, 0);
  EXPECT_EQ(timeline.range().end_ns(), 3000);
  ASSERT_EQ(timeline.steps_size(), 2);
  EXPECT_EQ(timeline.steps(1).index(), 2);
  ASSERT_EQ(timeline.metrics(0), "mpi_time_ns");
  EXPECT_FLOAT_EQ(timeline.steps(1).mean(0), 0.1);
  EXPECT_FLOAT_EQ(timeline.steps(1).most(0), 0.2);
  EXPECT_THAT(timeline.steps(1).bands(), ElementsAre(0, 0.1F, 0.2F, -1));
}

TEST_F(QueriesTest, OneOddRankAmongThousandsShowsAtEveryZoom) {
  v1::Delivery delivery;
  delivery.mutable_job()->set_ranks(3000);
  for (int period = 0; period < 3; ++period) {
    Window window{period, period, {1}};
    for (int rank = 0; rank < 3000; ++rank) {
      window.vitals[{0, rank}].Set(kTime, 1000);
      window.vitals[{0, rank}].Set(kMpiTime, rank == 1234 ? 100 : rank == 2999 ? 900 : 500);
    }
    *delivery.add_windows() = window.Encode();
  }
  Deliver("a", delivery);
  const auto odd_ones = [](const v1::Timeline& timeline) {
    std::vector<std::tuple<int, int, float>> odd;
    for (int i = 0; i < timeline.bands_size(); ++i) {
      if (timeline.steps(0).bands(i) != 0.5F)
        odd.emplace_back(timeline.bands(i).first(), timeline.bands(i).last(),
                         timeline.steps(0).bands(i));
    }
    return odd;
  };
  EXPECT_THAT(odd_ones(TimelineOf(1, 10)),
              ElementsAre(std::tuple(1200, 1499, 0.1F), std::tuple(2700, 2999, 0.9F)));
  v1::GetTimelineRequest zoom;
  zoom.set_job("a");
  zoom.set_metric("mpi_time_ns");
  zoom.mutable_ranks()->set_first(1230);
  zoom.mutable_ranks()->set_last(1290);
  EXPECT_THAT(odd_ones(GetTimeline(*store_, zoom).value()),
              ElementsAre(std::tuple(1234, 1234, 0.1F)));
}

TEST_F(QueriesTest, RanksSortByTheirShareAndNotByHowLongAgoTheyWereRead) {
  v1::Delivery delivery;
  for (const auto& [time, in_mpi] : {std::pair(1000, 400), {100, 90}, {1000, 100}, {10, 4}}) {
    v1::Rank& rank = *delivery.add_snapshots()->mutable_rank();
    rank.set_rank(delivery.snapshots_size() - 1);
    (*rank.mutable_totals())["time_ns"] = time;
    (*rank.mutable_totals())["mpi_time_ns"] = in_mpi;
  }
  Deliver("a", delivery);
  v1::ListRanksRequest request;
  request.set_job("a");
  request.set_page_size(3);
  request.set_order_by("mpi_time_ns desc");
  std::vector<int> order;
  do {
    const v1::ListRanksResponse page = ListRanks(*store_, request).value();
    for (const v1::Rank& rank : page.ranks()) order.push_back(rank.rank());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_THAT(order, ElementsAre(1, 0, 3, 2));
}

TEST_F(QueriesTest, RowsOfAStretchHoldWhatWasAddedInIt) {
  const v1::Path root = MakePath(0, v1::KIND_REGION, "");
  v1::Delivery delivery;
  *delivery.add_paths() = root;
  for (int period = 0; period < 10; ++period) {
    Window window{period, period, {1}};
    Figures figures;
    figures.Set(kCalls, 1 << period);
    window.rows[{root.id()}] = Spreads::Of(0, figures);
    *delivery.add_windows() = window.Encode();
  }
  Deliver("a", delivery);
  v1::ListRowsRequest request;
  request.set_job("a");
  request.mutable_range()->set_begin_ns(2500);
  request.mutable_range()->set_end_ns(4500);
  const v1::ListRowsResponse page = ListRows(*store_, request).value();
  EXPECT_EQ(page.rows(0).figures().at("calls").total(), 4 + 8 + 16);
  EXPECT_EQ(page.range().begin_ns(), 2000);
  EXPECT_EQ(page.range().end_ns(), 5000);
}

TEST_F(QueriesTest, ALongRunFitsTheStepsAskedForWithNoneMissing) {
  v1::Delivery delivery;
  for (int period = 0; period < 6000; ++period) *delivery.add_windows() = WindowOf(period);
  Deliver("a", delivery);
  for (int max_steps : {1, 7, 100, 1024}) {
    const v1::Timeline timeline = TimelineOf(max_steps, 0);
    EXPECT_LE(timeline.steps_size(), max_steps);
    EXPECT_GE(timeline.steps_size(), max_steps / 2);
    EXPECT_EQ(timeline.steps().rbegin()->index(), timeline.steps_size() - 1);
    EXPECT_GE(timeline.steps_size() * timeline.step_ns(), 6000 * 1000);
  }
}

}  // namespace
}  // namespace ranktap::query
