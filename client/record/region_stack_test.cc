// Regions, pauses, epochs and profilers, as the agent's reader sees them.

#include <map>
#include <random>
#include <string>

#include "client/record/test_bench.h"
#include "gtest/gtest.h"

namespace ranktap::record {
namespace {

class RegionStackTest : public testing::Test, public TestRank {
 protected:
  static uint64_t EpochId(std::initializer_list<const char*> names) {
    uint64_t id = 0;
    for (const char* name : names) id = PathId(id, PathKind::kEpoch, name);
    return id;
  }

  const segment::Offset library_ = process_state.ProfilerNamed(recorder.records, "library");
  const uint64_t library_root_ = PathId(0, PathKind::kProfiler, "library");
};

TEST_F(RegionStackTest, ExclusiveTimeLeavesOutChildrenButNotMpi) {
  Begin("parent");
  Visit("a", 1);
  Visit("b", 2);
  Send(80, 3);
  now += 4;
  End("parent");
  EXPECT_EQ(Region({"parent"})[kTime], 10);
  EXPECT_EQ(Region({"parent"})[kSelfTime], 7);
  EXPECT_EQ(Region({"parent"})[kMpiTime], 3);
  EXPECT_EQ(Region({"parent", "a"})[kSelfTime], 1);
  EXPECT_EQ(Region({"parent", "b"})[kSelfTime], 2);
}

TEST_F(RegionStackTest, AnOpenRegionIsChargedWhileItRuns) {
  Begin("long");
  for (uint64_t period = 1; period <= 10; ++period) {
    now += 500;
    EXPECT_EQ(Region({"long"})[kTime], period * 500);
  }
  EXPECT_EQ(Region({"long"})[kCalls], 1);
  EXPECT_EQ(Region({"long"})[kEndedCalls], 0);
}

TEST_F(RegionStackTest, APauseIsLeftOutOfOneCall) {
  Begin("r");
  now += 2;
  EXPECT_FALSE(recorder.regions.Resume(Label::Of("r")));
  EXPECT_TRUE(recorder.regions.Pause(Label::Of("r")));
  EXPECT_FALSE(recorder.regions.Pause(Label::Of("r")));
  Visit("meanwhile", 3);
  EXPECT_TRUE(recorder.regions.Resume(Label::Of("r")));
  now += 1;
  End("r");
  const Figures r = Region({"r"});
  EXPECT_EQ(std::tuple(r[kCalls], r[kTime], r[kShortestCall], r[kLongestCall]),
            std::tuple(1, 3, 3, 3));
  EXPECT_EQ(Region({"meanwhile"})[kTime], 3);
}

TEST_F(RegionStackTest, APausedRegionCanBeEnded) {
  Begin("r");
  now += 2;
  recorder.regions.Pause(Label::Of("r"));
  now += 5;
  EXPECT_EQ(End("r"), Fit::kInnermost);
  EXPECT_EQ(Region({"r"})[kLongestCall], 2);
}

TEST_F(RegionStackTest, MisuseSpoilsNothingAfterIt) {
  Begin("a");
  Begin("b");
  EXPECT_EQ(End("a"), Fit::kOuter);
  EXPECT_EQ(End("c"), Fit::kNone);
  Visit("d", 5);
  EXPECT_EQ(Region({"d"})[kTime], 5);
  EXPECT_EQ(Region({"a", "b"})[kEndedCalls], 1);
}

TEST_F(RegionStackTest, ProfilersNestApartAndEachSeesTheTraffic) {
  Begin("app");
  now += 1;
  Begin("solve", library_);
  Send(10, 2);
  EXPECT_EQ(End("app"), Fit::kInnermost);
  Send(20, 4);
  EXPECT_EQ(End("solve"), Fit::kNone);
  EXPECT_EQ(End("solve", library_), Fit::kInnermost);
  const Figures app = Region({"app"});
  const Figures solve = Region({"solve"}, library_root_);
  EXPECT_EQ(std::tuple(app[kSelfTime], app[kSentBytes], Region({})[kSentBytes]),
            std::tuple(3, 10, 20));
  EXPECT_EQ(std::tuple(solve[kCalls], solve[kLongestCall], solve[kMpiTime], solve[kSentBytes]),
            std::tuple(1, 6, 6, 30));
}

TEST_F(RegionStackTest, EpochsCutAcrossRegionsAndTheRunStaysWhole) {
  Begin("main");
  Visit("step", 1);
  BeginEpoch("spin-up");
  Visit("step", 20);
  BeginEpoch("ocean");
  Visit("step", 10);
  Send(8);
  EXPECT_EQ(EndEpoch("spin-up"), Fit::kOuter);
  Visit("step", 100);
  End("main");

  const Figures whole = Region({"main", "step"});
  EXPECT_EQ(std::tuple(whole[kCalls], whole[kTime], whole[kShortestCall]), std::tuple(4, 131, 1));
  const Figures spin_up = Region({"main", "step"}, RootId(EpochId({"spin-up"})));
  EXPECT_EQ(std::tuple(spin_up[kCalls], spin_up[kShortestCall], spin_up[kLongestCall]),
            std::tuple(2, 10, 20));
  EXPECT_EQ(Region({"main"}, RootId(EpochId({"spin-up", "ocean"})))[kTime], 10);
  EXPECT_EQ(std::tuple(Region({"main"})[kCalls], Region({"main"})[kLongestCall]),
            std::tuple(1, 131));
  EXPECT_EQ(Row(EpochId({"spin-up"}))[kTime], 30);
  EXPECT_EQ(Row(PathId(EpochId({"spin-up"}), PathKind::kFunction, "MPI_Send"))[kSentBytes], 8);
  EXPECT_EQ(reader->vitals()[kSentBytes], 8);
}

TEST_F(RegionStackTest, EndlessEpochsFold) {
  for (int step = 0; step < 1000; ++step) {
    BeginEpoch(std::to_string(step));
    Visit("step", 1);
    EndEpoch(std::to_string(step));
  }
  EXPECT_EQ(Region({"step"})[kCalls], 1000);
  EXPECT_EQ(Row(EpochId({"(other)"}))[kCalls], 900);
  EXPECT_EQ(arena.header().caveats, segment::kFoldedEpochs);
}

TEST_F(RegionStackTest, AnOwnGaugeFollowsPausesAndMayUseRegions) {
  static double joules = 0;
  process_state.GaugesOf(library_).SetOwn(
      [](void* rank) { return static_cast<TestRank*>(rank)->Visit("inside", 0), joules; },
      static_cast<TestRank*>(this));
  Begin("solve", library_);
  joules -= 2;
  recorder.regions.Pause(Label::Of("solve", library_));
  joules += 100;
  recorder.regions.Resume(Label::Of("solve", library_));
  joules -= 0.5;
  End("solve", library_);
  EXPECT_EQ(Region({"solve"}, library_root_).Number(kOwnGauge), -2.5);
  EXPECT_EQ(Region({"inside"})[kCalls], 0);
}

// Against a model that keeps one plain list of open regions for each profiler.
TEST_F(RegionStackTest, AnyMixOfThemKeepsEachRegionsTimeAndCalls) {
  struct Open {
    std::string name;
    bool is_paused = false;
  };
  std::mt19937 random(5);
  std::vector<Open> open[2];
  std::map<uint64_t, Figures> expected;
  const auto walk = [&](int which, auto visit) {
    uint64_t path = which == 0 ? RootId() : library_root_;
    for (const Open& region : open[which]) {
      if (!region.is_paused) visit(expected[path = PathId(path, PathKind::kRegion, region.name)]);
    }
    return path;
  };
  for (int step = 0; step < 3000; ++step) {
    const int which = static_cast<int>(random() % 2);
    const std::string name(1, "abc"[random() % 3]);
    const Label label = Label::Of(name, which == 0 ? 0 : library_);
    const auto innermost = [&](auto accepts) {
      return std::find_if(open[which].rbegin(), open[which].rend(), [&](const Open& region) {
        return region.name == name && accepts(region);
      });
    };
    switch (const auto move = random() % 8) {
      case 0:
      case 1:
        recorder.regions.Begin(label);
        open[which].push_back({name});
        expected[walk(which, [](Figures&) {})].Add(kCalls, 1);
        break;
      case 2:
      case 3:
        if (const auto named = innermost([](const Open&) { return true; });
            named != open[which].rend())
          open[which].erase(named.base() - 1, open[which].end());
        recorder.regions.End(label);
        break;
      case 4:
      case 5:
        if (const auto named =
                innermost([&](const Open& region) { return region.is_paused == (move == 5); });
            named != open[which].rend())
          named->is_paused = move == 4;
        move == 4 ? recorder.regions.Pause(label) : recorder.regions.Resume(label);
        break;
      default:
        move == 6 && process_state.epochs().depth < 2 ? BeginEpoch(name)
                                                      : static_cast<void>(EndEpoch(name));
    }
    ++now;
    for (int each : {0, 1}) walk(each, [](Figures& figures) { figures.Add(kTime, 1); });
  }
  reader->Read(now);
  ASSERT_GT(expected.size(), 100);
  for (const auto& [path, figures] : expected) {
    const Figures read = *reader->SumProfile().Find({path});
    ASSERT_EQ(std::tuple(read[kCalls], read[kTime]), std::tuple(figures[kCalls], figures[kTime]));
  }
}

TEST_F(RegionStackTest, NamesPastTheCapFoldWithTheirCallsAndTime) {
  for (int step = 0; step < 100'000; ++step) Visit("step " + std::to_string(step), 1);
  const Figures other = Region({"(other)"});
  EXPECT_GT(other[kCalls], 0);
  EXPECT_EQ(other[kTime], other[kCalls]);
  EXPECT_EQ(CallsOfAllRows(), 100'000);
  EXPECT_EQ(arena.header().caveats, segment::kFoldedRegions);
}

TEST_F(RegionStackTest, DeepRecursionUnwindsCleanly) {
  for (int depth = 0; depth < 10'000; ++depth) Begin("f");
  for (int depth = 0; depth < 10'000; ++depth) ASSERT_EQ(End("f"), Fit::kInnermost);
  EXPECT_EQ(End("f"), Fit::kNone);
  EXPECT_EQ(CallsOfAllRows(), 10'000);
}

TEST_F(RegionStackTest, AnOuterEndClosesLeakedBeginsPastTheDepthLimit) {
  Begin("solve");
  for (int i = 0; i < 1000; ++i) Begin("leaked");
  for (int i = 0; i < 20; ++i) BeginEpoch(i == 0 ? "outer" : "leaked");
  EXPECT_EQ(End("solve"), Fit::kOuter);
  EXPECT_EQ(EndEpoch("outer"), Fit::kOuter);
  Visit("d", 5);
  EXPECT_EQ(Region({"d"})[kTime], 5);
  EXPECT_EQ(process_state.epochs().depth, 0);
}

TEST_F(RegionStackTest, ACallEndsWhereItBeganThoughItsParentIsPaused) {
  Begin("a");
  Begin("x");
  recorder.regions.Pause(Label::Of("a"));
  End("x");
  EXPECT_EQ(Region({"a", "x"})[kEndedCalls], 1);
}

TEST_F(RegionStackTest, OverlongNamesStayDistinct) {
  std::string name(10'000, 'n');
  Visit(name, 1);
  name.back() = 'm';
  Visit(name, 1);
  reader->Read(now);
  EXPECT_EQ(reader->SumRows().size(), 3);
}

}  // namespace
}  // namespace ranktap::record
