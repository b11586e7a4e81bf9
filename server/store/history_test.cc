#include "server/store/history.h"

#include <random>

#include "gtest/gtest.h"
#include "server/store/outline.h"
#include "server/store/test_store.h"

namespace ranktap::store {
namespace {

constexpr int kPeriods = 1500;
constexpr int kRanks[] = {0, 1, 300};  // In two blocks, and each on a node of its own.
constexpr Key kRegion = {42};

// Each rank's windows come in order, and one rank falls ever further behind.
Window Fill(Store& store, v1::Job& job) {
  std::mt19937 random(1);
  Window whole;
  for (int next[] = {0, 0, 0}; next[2] < kPeriods;) {
    std::map<int64_t, Slice> slices;
    for (int i = 0; i < 3; ++i) {
      for (int count = 1 + static_cast<int>(random() % (i == 2 ? 30 : 60));
           count > 0 && next[i] < kPeriods; --count) {
        const int period = next[i]++;
        Window window{period, period, {static_cast<uint64_t>(i)}};
        Figures& figures = window.vitals[{0, kRanks[i]}];
        figures.Set(kTime, 1 + random() % 1'000'000'000);
        figures.Set(kPeakRss, random());
        window.rows[kRegion] = Spreads::Of(kRanks[i], figures);
        whole.Merge(window);
        slices[period].Add(window.Encode());
        job.set_periods(std::max<int64_t>(job.periods(), period + 1));
      }
    }
    EXPECT_TRUE(store
                    .Transact([&](Tables& tables) {
                      AddToHistory(tables, job, slices);
                      return absl::OkStatus();
                    })
                    .ok());
  }
  return whole;
}

TEST(History, RollUpsKeepEveryTotalAndTheExtremesHoweverLateAWindowIs) {
  const auto store = OpenTestStore();
  v1::Job job;
  job.set_id("aa");
  job.set_ranks(301);
  job.set_period_ns(1);
  job.set_steps_kept(kLeastStepsKept);
  Window whole = Fill(*store, job);

  for (int max_steps : {1, 5, 100, 1024}) {
    SCOPED_TRACE(max_steps);
    Window read;
    const Grid grid = Grid::Of(job, max_steps);
    EXPECT_GE(grid.periods, 64);  // The finer steps of the start are forgotten.
    ASSERT_TRUE(ForEachStep(*store, job, grid, Detail::ByRank(), [&](int64_t, const Window& step) {
                  read.Merge(step);
                  return absl::OkStatus();
                }).ok());
    EXPECT_EQ(read.rows[kRegion], whole.rows[kRegion]);
    for (int rank : kRanks) EXPECT_EQ((read.vitals[{0, rank}]), (whole.vitals[{0, rank}]));
  }

  v1::TimeRange lately;
  lately.set_begin_ns(kPeriods - 100);
  int steps = 0;
  ASSERT_TRUE(ForEachStep(*store, job, Grid::Of(job, 100, lately), Detail::ByRank(),
                          [&](int64_t, const Window& step) {
                            steps += step.nodes.size() == 3 ? 1 : 0;
                            return absl::OkStatus();
                          })
                  .ok());
  EXPECT_EQ(steps, 100);
}

TEST(History, LateWindowsLeaveTheOutlineThatAllTheVitalsGive) {
  const auto store = OpenTestStore();
  v1::Job job;
  job.set_id("aa");
  job.set_ranks(77'000);  // So that a band spans blocks.
  job.set_period_ns(1);
  job.set_steps_kept(kLeastStepsKept);
  Fill(*store, job);
  const auto check = [&](Tables& tables) {
    const Piece piece = {2, 20};
    const v1::Outline kept = tables.GetOutline("aa", piece.level, piece.step).value();
    const v1::Outline made =
        OutlineOf(ReadVitals(tables, "aa", {&piece, 1}, 0, INT32_MAX), Bands::Of(job));
    EXPECT_EQ(std::pair(kept.time_ns(), kept.ranks(0)), std::pair(made.time_ns(), 3));
    const v1::Outline::Vital& ours = *FindVital(kept, kPeakRss);
    const v1::Outline::Vital& right = *FindVital(made, kPeakRss);
    EXPECT_EQ(std::pair(ours.least(0), ours.most(0)), std::pair(right.least(0), right.most(0)));
    EXPECT_NEAR(ours.mean(), right.mean(), 1e-5 * right.mean());
    return absl::OkStatus();
  };
  ASSERT_TRUE(store->Read(check).ok());
}

}  // namespace
}  // namespace ranktap::store
