#include "server/diagnose/lateness.h"

#include "gmock/gmock.h"

namespace ranktap::diagnose {
namespace {

using testing::HasSubstr;

constexpr uint64_t kSecond = 1'000'000'000;

// Over ten seconds, it spends `more` where the other waits in MPI.
Lateness LateBy(const Figures& more) {
  Figures late = {{kTime, 10 * kSecond}, {kComputeTime, 5 * kSecond}};
  Figures usual = late;
  late.Merge(more);
  usual.Merge({{kMpiTime, 5 * kSecond}, {kMegacycles, 30'000}});
  return Lateness::Of(late, usual, "n7");
}

TEST(Lateness, IsNamedByWhatTheRankDoesMoreOf) {
  EXPECT_STREQ(LateBy({{kComputeTime, 5 * kSecond}}).does, "computes");
  EXPECT_STREQ(LateBy({{kSleepTime, 5 * kSecond}}).does, "sleeps");
  EXPECT_STREQ(LateBy({{kNoCoreTime, 5 * kSecond}}).does, "waits for a core");
  EXPECT_STREQ(LateBy({{kFileTime, 5 * kSecond}, {kProcessReadBytes, 9}}).does, "reads files");
  EXPECT_STREQ(LateBy({{kSleepTime, 5 * kSecond}, {kWorkerUsefulTime, 20 * kSecond}}).does,
               "waits for its threads");
}

TEST(Lateness, WithNoAccountIsNotCalledComputing) {
  const Figures old = {{kTime, kSecond}};
  EXPECT_STREQ(Lateness::Of(old, old, "n7").does, "is outside MPI");
}

TEST(Lateness, BlamesTheNodeOnlyOnEvidence) {
  EXPECT_EQ(LateBy({{kComputeTime, 5 * kSecond}, {kMegacycles, 29'000}}).node_cause, "");
  EXPECT_EQ(LateBy({{kComputeTime, 5 * kSecond}, {kMegacycles, 15'000}}).node_cause,
            ", with its core on n7 at 1.50 GHz against 3.00");
  EXPECT_THAT(LateBy({{kNoCoreTime, 5 * kSecond}, {kOthersCpuTime, 5 * kSecond}}).node_cause,
              HasSubstr("outside the job taking 50% of its cores on n7"));
  EXPECT_THAT(LateBy({{kNoCoreTime, 5 * kSecond}, {kThrottledTime, 5 * kSecond}}).node_cause,
              HasSubstr("limit on the CPU time"));
  EXPECT_THAT(LateBy({{kSleepTime, 5 * kSecond}, {kMemoryStallTime, 4 * kSecond}}).node_cause,
              HasSubstr("for want of memory 40%"));
  EXPECT_THAT(LateBy({{kSleepTime, 5 * kSecond}, {kSwappedInBytes, 200'000'000}}).node_cause,
              HasSubstr("n7 swapping in 20.0 MB a second"));
}

}  // namespace
}  // namespace ranktap::diagnose
