#include "core/model/table.h"

#include <algorithm>
#include <random>

#include "gtest/gtest.h"

namespace ranktap {
namespace {

Spreads Timed(int rank, uint64_t time) {
  Figures figures;
  figures.Set(kTime, time);
  return Spreads::Of(rank, figures);
}

TEST(Spreads, NamesTheRanksThatHoldTheExtremes) {
  Spreads merged = Timed(0, 4);
  merged.Merge(Timed(1, 2));
  EXPECT_EQ(merged[kTime], (Spread{.total = 6, .min = 2, .max = 4, .min_rank = 1, .max_rank = 0}));
  EXPECT_EQ(merged.ranks, 2);
}

TEST(Spreads, TiesGoToTheLowestRank) {
  Spreads merged;
  for (int rank : {2, 0, 1}) merged.Merge(Timed(rank, 5));
  EXPECT_EQ(merged[kTime], (Spread{.total = 15, .min = 5, .max = 5}));
}

TEST(Spreads, OrderAndGroupingDoNotMatter) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Spreads> parts;
    Spreads in_order;
    for (int rank = 0; rank < 20; ++rank)
      in_order.Merge(parts.emplace_back(Timed(rank, random() % 4)));
    while (parts.size() > 1) {
      std::shuffle(parts.begin(), parts.end(), random);
      parts.front().Merge(parts.back());
      parts.pop_back();
    }
    EXPECT_EQ(parts.front(), in_order);
  }
}

// The reference holds every metric of every rank, zeros and all.
TEST(Spreads, AMetricThatARankLacksCountsAsZeroThere) {
  constexpr Metric kSome[] = {kCalls, kTime, kPeakRss, kFirstAddedMetric, kFirstAddedPeak};
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Figures> ranks(1 + random() % 5);
    Spreads halves[2];
    for (int rank = static_cast<int>(ranks.size()); rank-- > 0;) {
      for (Metric metric : kSome) ranks[rank].Set(metric, random() % 2 * (random() % 3));
      halves[random() % 2].Add(rank, ranks[rank]);
    }
    halves[0].Merge(halves[1]);
    for (Metric metric : kSome) {
      const auto value = [&](const Figures& figures) { return figures[metric]; };
      const auto least = std::ranges::min_element(ranks, {}, value);
      const auto most = std::ranges::max_element(ranks, {}, value);
      uint64_t sum = 0;
      for (const Figures& figures : ranks) sum += value(figures);
      const bool is_peak = metric == kPeakRss || metric == kFirstAddedPeak;
      EXPECT_EQ(halves[0][metric], (Spread{is_peak ? value(*most) : sum, value(*least),
                                           value(*most), static_cast<int>(least - ranks.begin()),
                                           static_cast<int>(most - ranks.begin())}));
    }
  }
}

TEST(Figures, AZeroTakesNoRoom) {
  Figures figures = {{kTime, 5}, {kCalls, 1}, {kSentBytes, 0}};
  figures.SetNumber(kFlops, 1.5);
  figures.Add(kFlops, WordOf(-1.5, kFlops));
  figures.Set(kCalls, 0);
  EXPECT_EQ(figures.cells().size(), 1);
  EXPECT_EQ(figures, (Figures{{kTime, 5}}));
}

TEST(Figures, PeaksAreNeitherAddedNorSubtracted) {
  Figures early;
  early.Set(kCalls, 2);
  early.Set(kPeakRss, 100);
  Figures late;
  late.Set(kCalls, 5);
  late.Set(kPeakRss, 300);
  const Figures change = late.Since(early);
  EXPECT_EQ(change[kCalls], 3);
  EXPECT_EQ(change[kPeakRss], 300);
  early.Merge(change);
  EXPECT_EQ(early, late);
}

TEST(Spreads, OrdersSignedNumbersAndPutsNanLast) {
  Spreads merged;
  int rank = 0;
  for (double number : {-1.0, 0.0, -3.0, 2.0}) {
    Figures figures;
    figures.SetNumber(kValue, number);
    merged.Merge(Spreads::Of(rank++, figures));
  }
  EXPECT_EQ(NumberIn(merged[kValue].total, kValue), -2);
  EXPECT_EQ(merged[kValue].min_rank, 2);
  EXPECT_EQ(merged[kValue].max_rank, 3);
  Figures diverged;
  diverged.SetNumber(kValue, -std::numeric_limits<double>::quiet_NaN());
  merged.Merge(Spreads::Of(9, diverged));
  EXPECT_EQ(merged[kValue].min_rank, 2);
  EXPECT_EQ(merged[kValue].max_rank, 9);
}

TEST(Table, RowsAreMatchedByKeyAndNotByPosition) {
  Summary left;
  left[{1}] = Timed(0, 10);
  left[{2}] = Timed(0, 20);
  Summary right;
  right[{2}] = Timed(1, 1);
  right[{2, 7}] = Timed(1, 2);
  left.Merge(right);
  EXPECT_EQ(left.rows().size(), 3);
  EXPECT_EQ(left[{1}].ranks, 1);
  EXPECT_EQ(left[{2}][kTime].total, 21);
  EXPECT_EQ(left.Find({3}), nullptr);
}

}  // namespace
}  // namespace ranktap
