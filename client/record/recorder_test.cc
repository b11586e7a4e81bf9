// The recorder, as the agent's reader sees it.

#include <random>
#include <string>
#include <thread>

#include "client/record/test_bench.h"
#include "gtest/gtest.h"

namespace ranktap::record {
namespace {

class RecorderTest : public testing::Test, public TestRank {};

TEST_F(RecorderTest, TrafficLandsOnTheOpenRegionOrTheRoot) {
  Send(80);
  Begin("r");
  Send(800);
  Send(800);
  End("r");
  EXPECT_EQ(Region({})[kSentBytes], 80);
  EXPECT_EQ(Region({"r"})[kSentBytes], 1600);
  EXPECT_EQ(Region({"r"})[kSentMessages], 2);
  EXPECT_EQ(reader->vitals()[kSentBytes], 1680);
}

TEST_F(RecorderTest, ACountPastThirtyTwoBitsStaysExact) {
  Send(1);
  recorder.FindCall(1)->calls.Add(uint64_t{1} << 33);
  EXPECT_EQ(Row(PathId(0, PathKind::kFunction, "MPI_Send"))[kCalls], (uint64_t{1} << 33) + 1);
}

TEST_F(RecorderTest, ARegionMayHaveAFunctionsName) {
  Visit("MPI_Send", 5);
  Send(8);
  EXPECT_EQ(Region({"MPI_Send"})[kTime], 5);
  EXPECT_EQ(Row(PathId(0, PathKind::kFunction, "MPI_Send"))[kSentBytes], 8);
}

TEST(Histogram, HasABucketForEachPowerOfTwo) {
  segment::Histogram histogram;
  for (uint64_t value : {0, 1, 2, 3, 4, 1023, 1024}) histogram.Count(value);
  for (const auto& [bucket, count] : {std::pair(0, 1), {1, 1}, {2, 2}, {3, 1}, {10, 1}, {11, 1}})
    EXPECT_EQ(histogram.buckets[bucket].Read(), count) << bucket;
}

TEST_F(RecorderTest, AValueIsTheLatestOfAnyThread) {
  Recorder& other = *Recorder::Make(process_state);
  recorder.SetValue("residual", 3);
  ++now;
  other.SetValue("residual", -1);
  EXPECT_EQ(Row(PathId(0, PathKind::kValue, "residual")).Number(kValue), -1);
  ++now;
  recorder.SetValue("residual", 0);
  EXPECT_EQ(Row(PathId(0, PathKind::kValue, "residual")).Number(kValue), 0);
  EXPECT_EQ(Row(PathId(0, PathKind::kValue, "residual"))[kCalls], 3);
}

TEST_F(RecorderTest, ThreadsAreSummedWhileTheReaderReadsAndEpochsChange) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([this] {
      RegionStack& own = Recorder::Make(process_state)->regions;
      for (int step = 0; step < 20'000; ++step) {
        const std::string name = std::to_string(step % 100);
        own.Begin(Label::Of(name));
        ++now;
        own.End(Label::Of(name));
      }
    });
  }
  for (uint64_t calls = 0; calls < 800;) {
    BeginEpoch("phase");
    const uint64_t earlier = std::exchange(calls, Region({"99"})[kEndedCalls]);
    EXPECT_GE(calls, earlier);
    EndEpoch("phase");
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(Region({"7"})[kCalls], 800);
  EXPECT_GE(reader->vitals()[kTime], 80'000);
}

TEST_F(RecorderTest, TheReaderSurvivesAScribbledSegment) {
  const segment::Offset library = process_state.ProfilerNamed(recorder.records, "library");
  for (int i = 0; i < 20; ++i) {
    if (i % 7 == 0) BeginEpoch("epoch");
    Begin(std::to_string(i), i % 2 == 0 ? 0 : library);
    Send(1, 1);
    recorder.regions.AddWork({});
    recorder.SetValue("value", i);
  }
  const size_t used = arena.Allocate(1, Budget::kReserve);
  const std::string sound(static_cast<char*>(memory), used);
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    sound.copy(static_cast<char*>(memory), used);
    for (int i = 0; i < 100; ++i)
      static_cast<uint32_t*>(memory)[random() % (used / 4)] =
          random() % 2 != 0 ? random() : random() % used / 64 * 64;
    segment::LoneReader scribbled({memory, 1.0});
    scribbled->Read(now);
    EXPECT_LT(scribbled->SumRows().size(), used / 4);
  }
}

}  // namespace
}  // namespace ranktap::record
