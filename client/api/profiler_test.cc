// What a program is told of its regions, on a clock that the test moves.

#include "client/api/profiler.h"

#include <cmath>

#include "client/record/test_bench.h"
#include "gmock/gmock.h"

namespace ranktap::api {
namespace {

using record::now;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr uint64_t kSecond = 1'000'000'000;

struct Rank : record::TestRank {
  void Calls(const char* name, std::initializer_list<double> seconds) {
    for (double length : seconds) Visit(name, static_cast<uint64_t>(length * kSecond));
  }

  Profiler profiler{&process_state, 1, ""};
};

RegionSummary Reduce(std::initializer_list<const Rank*> ranks) {
  RegionSummary all = (*ranks.begin())->profiler.Summarize(0);
  for (int rank = static_cast<int>(ranks.size()) - 1; rank > 0; --rank)
    all.Merge(ranks.begin()[rank]->profiler.Summarize(rank).Pack());
  return all;
}

// Times in seconds.
double Get(const RegionSummary& summary, const char* path, const char* name) {
  const Column column = *Column::Parse(name);
  return column.Of(*summary.Find(path), summary.ranks()) /
         (column.figure->unit == Unit::kNanoseconds ? kSecond : 1);
}

TEST(Profiler, GivesTheStatisticsOfACall) {
  Rank rank;
  rank.Calls("two", {1, 3});
  rank.Calls("three", {5, 6, 10});
  const RegionSummary summary = Reduce({&rank});
  EXPECT_EQ(Get(summary, "two", "shortest_call"), 1);
  EXPECT_EQ(Get(summary, "two", "longest_call"), 3);
  EXPECT_EQ(Get(summary, "two", "mean_call"), 2);
  EXPECT_DOUBLE_EQ(Get(summary, "two", "call_deviation"), 1);
  EXPECT_NEAR(Get(summary, "three", "call_deviation"), std::sqrt(14.0 / 3), 1e-12);
}

TEST(Profiler, MergesCalls) {
  Rank into;
  Rank from;
  into.Calls("f", {1, 3});
  from.Calls("f", {2, 4});
  into.profiler.Merge(from.profiler.Read());
  const RegionSummary summary = Reduce({&into});
  EXPECT_EQ(Get(summary, "f", "time"), 10);
  EXPECT_EQ(Get(summary, "f", "calls"), 4);
  EXPECT_NEAR(Get(summary, "f", "call_deviation"), 1.118034, 1e-6);
  EXPECT_EQ(into.Region({"f"})[kCalls], 2);
}

TEST(Profiler, AResetRestartsExtremesAndLeavesTheLiveViewWhole) {
  Rank rank;
  rank.Calls("f", {1, 9});
  rank.Calls("g", {1});
  rank.profiler.Reset();
  rank.Calls("f", {4, 6});
  const RegionSummary summary = Reduce({&rank});
  EXPECT_EQ(Get(summary, "f", "time"), 10);
  EXPECT_EQ(Get(summary, "f", "shortest_call"), 4);
  EXPECT_EQ(Get(summary, "f", "longest_call"), 6);
  EXPECT_DOUBLE_EQ(Get(summary, "f", "call_deviation"), 1);
  EXPECT_EQ(summary.Find("g"), nullptr);
  const Figures live = rank.Region({"f"});
  EXPECT_EQ(std::tuple(live[kCalls], live[kShortestCall], live[kLongestCall]),
            std::tuple(4, kSecond, 9 * kSecond));
}

TEST(Profiler, NamesTheRanksThatHoldTheExtremes) {
  Rank ranks[2];
  ranks[0].Calls("f", {1, 3});
  ranks[1].Calls("f", {2});
  const Spreads f = *Reduce({&ranks[0], &ranks[1]}).Find("f");
  EXPECT_EQ(f[kTime], (Spread{6 * kSecond, 2 * kSecond, 4 * kSecond, 1, 0}));
  EXPECT_EQ(f[kCalls], (Spread{3, 1, 2, 1, 0}));
}

TEST(Profiler, TiesGoToRankZero) {
  Rank ranks[3];
  for (Rank& rank : ranks) rank.Calls("f", {5});
  EXPECT_EQ((*Reduce({&ranks[0], &ranks[1], &ranks[2]}).Find("f"))[kTime],
            (Spread{15 * kSecond, 5 * kSecond, 5 * kSecond, 0, 0}));
}

TEST(Profiler, AMeanIsOverAllRanks) {
  Rank ranks[2];
  ranks[0].Calls("main", {10});
  ranks[1].Begin("main");
  ranks[1].Calls("f", {1, 1, 2});
  now += 6 * kSecond;
  ranks[1].End("main");
  const RegionSummary summary = Reduce({&ranks[0], &ranks[1]});
  EXPECT_EQ(Get(summary, "main/f", "time.mean"), 2);
  EXPECT_EQ(Get(summary, "main/f", "calls.mean"), 1.5);
  EXPECT_EQ(Get(summary, "main/f", "ranks"), 1);
  EXPECT_EQ(Get(summary, "main", "own_time.mean"), 8);
  EXPECT_THAT(summary.Report({}), ContainsRegex("    f +3 +1 +2.00 s +4.00 s \\[1\\]"));
}

TEST(Profiler, SumsANameWithoutCountingTimeTwice) {
  Rank rank;
  rank.Calls("x", {100});
  rank.Begin("a");
  rank.Begin("x");
  rank.Calls("x", {1});
  now += 2 * kSecond;
  rank.End("x");
  rank.Begin("b");
  rank.Calls("x", {2});
  rank.End("a");
  const RegionSummary summary = Reduce({&rank});
  EXPECT_EQ(summary.SumOf("x", "a")[kTime].total, 5 * kSecond);
  EXPECT_EQ(summary.SumOf("x", "a")[kCalls].total, 3);
  EXPECT_EQ(summary.SumOf("x", "a/x")[kTime].total, kSecond);
  EXPECT_EQ(summary.SumOf("y", "").ranks, 0);
  EXPECT_THAT(summary.Report({.is_flat = true}), ContainsRegex("\nx +4 +105 s"));
}

TEST(Profiler, FoldsRowsBelowAThreshold) {
  Rank rank;
  rank.Begin("parent");
  for (const auto& [name, seconds] : {std::pair("c", 0.5), {"a", 6}, {"b", 1}, {"d", 0.25}})
    rank.Calls(name, {seconds});
  now += 9 * kSecond / 4;
  rank.End("parent");
  RegionView view{.threshold_ns = 1e9};
  view.SetColumns("time, own-time");
  EXPECT_THAT(Reduce({&rank}).Report(view), testing::EndsWith("\n"
                                                              "region          time  own time\n"
                                                              "(all)         10.0 s         -\n"
                                                              "  parent      10.0 s    2.25 s\n"
                                                              "    a         6.00 s    6.00 s\n"
                                                              "    b         1.00 s    1.00 s\n"
                                                              "    (2 more)  750 ms    750 ms\n"));
  view.depth = 1;
  EXPECT_THAT(Reduce({&rank}).Report(view), Not(HasSubstr("6.00 s")));
}

TEST(Profiler, DerivesRatesFromTheProgramsOwnCount) {
  Rank rank;
  record::Reading work;
  work[kFlops] = 4e9;
  work[kAccesses] = 1e9;
  work[kAccessedBytes] = 8e9;
  rank.Begin("kernel");
  rank.recorder.regions.AddWork(work);
  now += 2 * kSecond;
  rank.End("kernel");
  const RegionSummary summary = Reduce({&rank});
  EXPECT_EQ(Get(summary, "kernel", "gflops"), 2);
  EXPECT_EQ(Get(summary, "kernel", "bandwidth"), 4e9);
  EXPECT_EQ(Get(summary, "kernel", "intensity"), 0.5);
  EXPECT_THAT(summary.Report({}), ContainsRegex("kernel +2 +4.00 GB/s +0.500"));
}

TEST(Profiler, GivesTrafficSinceTheLastReadingWithTheOutsideApart) {
  Rank rank;
  rank.Send(1);
  rank.profiler.TakeTraffic();
  rank.BeginEpoch("counted once");
  rank.Send(80);
  rank.Begin("R");
  rank.Send(800);
  rank.Send(800);
  rank.End("R");
  const auto [inside, outside] = rank.profiler.TakeTraffic();
  EXPECT_EQ(std::tuple(inside[kSentMessages], inside[kSentBytes]), std::tuple(2, 1600));
  EXPECT_EQ(std::tuple(outside[kSentMessages], outside[kSentBytes]), std::tuple(1, 80));
}

TEST(Profiler, MarksARegionThatNeverEndedAndFindsAnyName) {
  Rank rank;
  rank.Begin("a/b\\");
  now += kSecond;
  const RegionSummary summary = Reduce({&rank});
  EXPECT_EQ(Get(summary, "/a\\/b\\\\/", "open_calls"), 1);
  EXPECT_THAT(summary.Report({}), ContainsRegex("\\(open\\) +1 +1.00 s"));
}

}  // namespace
}  // namespace ranktap::api
