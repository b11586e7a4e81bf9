// The recorder, as the agent's reader sees it.

#include "client/record/recorder.h"

#include <map>
#include <random>
#include <string>
#include <thread>

#include "client/record/pages.h"
#include "client/segment/reader.h"
#include "gtest/gtest.h"

namespace ranktap::record {
namespace {

std::atomic<uint64_t> now;

class RecorderTest : public testing::Test {
 protected:
  RecorderTest() {
    now = 1000;
    recorder_ = Recorder::Make(arena_);
  }
  ~RecorderTest() override { munmap(memory_, segment::kBytes); }

  void Begin(std::string_view name) { recorder_->Begin(Label::Of(name)); }
  Fit End(std::string_view name) { return recorder_->End(Hash(name)); }
  void Visit(std::string_view name, uint64_t time) {
    Begin(name);
    now += time;
    End(name);
  }

  void Send(uint64_t bytes, uint64_t time) {
    segment::Call& call = recorder_->AddCall(1, "MPI_Send", {"app", 0x10});
    call.calls.Add(1);
    call.ticks.Add(time);
    now += time;
    call.sent.bytes.Add(bytes);
  }

  Figures Region(std::initializer_list<const char*> names) {
    reader_.Read(now);
    uint64_t path = MakePath(0, v1::KIND_REGION, "").id();
    for (const char* name : names) path = MakePath(path, v1::KIND_REGION, name).id();
    const Figures* figures = reader_.profile().Find({path});
    return figures == nullptr ? Figures{} : *figures;
  }

  uint64_t CallsOfAllRegions() {
    reader_.Read(now);
    uint64_t calls = 0;
    for (const auto& row : reader_.profile().rows()) calls += row.cells[kCalls];
    return calls;
  }

  void* memory_ = MapPages(segment::kBytes);
  Arena arena_{memory_, segment::Clock([] { return now.load(); })};
  Recorder* recorder_ = nullptr;
  segment::Reader reader_{memory_, 1.0, [](const v1::Path&, std::string_view) {}};
};

TEST_F(RecorderTest, ExclusiveTimeLeavesOutChildrenButNotMpi) {
  Begin("parent");
  Visit("a", 1);
  Visit("b", 2);
  Send(80, 3);
  now += 4;
  End("parent");
  EXPECT_EQ(Region({"parent"})[kTime], 10);
  EXPECT_EQ(Region({"parent"})[kSelfTime], 7);
  EXPECT_EQ(Region({"parent"})[kMpiTime], 3);
  EXPECT_EQ(Region({"parent", "b"})[kSelfTime], 2);
}

TEST_F(RecorderTest, TrafficLandsOnTheOpenRegionOrTheRoot) {
  Send(80, 1);
  Begin("r");
  Send(800, 1);
  Send(800, 1);
  End("r");
  EXPECT_EQ(Region({})[kSentBytes], 80);
  EXPECT_EQ(Region({"r"})[kSentBytes], 1600);
  EXPECT_EQ(reader_.vitals()[kSentBytes], 1680);
}

TEST_F(RecorderTest, ACountPastThirtyTwoBitsStaysExact) {
  Send(1, 1);
  recorder_->FindCall(1)->calls.Add(uint64_t{1} << 33);
  reader_.Read(now);
  const Profile decoded = DecodeProfile(Encode(reader_.profile()));
  EXPECT_EQ((*decoded.Find({MakePath(0, v1::KIND_FUNCTION, "MPI_Send").id()}))[kCalls],
            (uint64_t{1} << 33) + 1);
}

TEST_F(RecorderTest, AnOpenRegionIsChargedWhileItRuns) {
  Begin("long");
  for (uint64_t period = 1; period <= 10; ++period) {
    now += 500;
    EXPECT_EQ(Region({"long"})[kTime], period * 500);
  }
  EXPECT_EQ(Region({"long"})[kCalls], 1);
}

TEST_F(RecorderTest, MisuseSpoilsNothingAfterIt) {
  Begin("a");
  Begin("b");
  EXPECT_EQ(End("a"), Fit::kOuter);
  EXPECT_EQ(End("c"), Fit::kNone);
  Visit("d", 5);
  EXPECT_EQ(Region({"d"})[kTime], 5);
  EXPECT_EQ(Region({"a", "b"})[kTime], 0);
}

TEST_F(RecorderTest, NamesPastTheCapFoldWithTheirCallsAndTime) {
  for (int step = 0; step < 100'000; ++step) Visit("step " + std::to_string(step), 1);
  const Figures other = Region({"(other)"});
  EXPECT_GT(other[kCalls], 0);
  EXPECT_EQ(other[kTime], other[kCalls]);
  EXPECT_EQ(CallsOfAllRegions(), 100'000);
  EXPECT_EQ(arena_.header().caveats, segment::kFoldedRegions);
}

TEST_F(RecorderTest, DeepRecursionUnwindsCleanly) {
  for (int depth = 0; depth < 10'000; ++depth) Begin("f");
  for (int depth = 0; depth < 10'000; ++depth) ASSERT_EQ(End("f"), Fit::kInnermost);
  EXPECT_EQ(End("f"), Fit::kNone);
  EXPECT_EQ(CallsOfAllRegions(), 10'000);
}

TEST_F(RecorderTest, OverlongNamesStayDistinct) {
  std::string name(10'000, 'n');
  Visit(name, 1);
  name.back() = 'm';
  Visit(name, 1);
  reader_.Read(now);
  EXPECT_EQ(reader_.profile().rows().size(), 3);
}

TEST_F(RecorderTest, ThreadsAreSummedWhileTheReaderReads) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([this] {
      Recorder& own = *Recorder::Make(arena_);
      for (int step = 0; step < 20'000; ++step) {
        const std::string name = std::to_string(step % 500);
        own.Begin(Label::Of(name));
        ++now;
        own.End(Hash(name));
      }
    });
  }
  for (uint64_t calls = 0; calls < 80'000;) {
    const uint64_t earlier = std::exchange(calls, CallsOfAllRegions());
    ASSERT_GE(calls, earlier);
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(Region({"7"})[kCalls], 160);
  EXPECT_EQ(reader_.vitals()[kTime], 80'000);
}

TEST_F(RecorderTest, TheReaderSurvivesAScribbledSegment) {
  for (int i = 0; i < 20; ++i) {
    Begin(std::to_string(i));
    Send(1, 1);
    recorder_->SendsTo(*recorder_->FindCall(1), i);
  }
  const size_t used = arena_.Allocate(1, Budget::kReserve);
  const std::string sound(static_cast<char*>(memory_), used);
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    sound.copy(static_cast<char*>(memory_), used);
    for (int i = 0; i < 30; ++i) {
      static_cast<uint32_t*>(memory_)[random() % (used / 4)] =
          random() % 2 != 0 ? random() : random() % used / 64 * 64;
    }
    segment::Reader reader(memory_, 1.0, [](const v1::Path&, std::string_view) {});
    reader.Read(now);
    EXPECT_LT(reader.profile().rows().size(), used / 4);
  }
}

}  // namespace
}  // namespace ranktap::record
