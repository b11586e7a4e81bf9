#include "client/agent/account/ledger.h"

#include <random>

#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

constexpr double kSecond = 1e9;

// After one second, in which the clocks went as far as given, in seconds.
Figures After(Clocks clocks, const Sightings& seen = {}, Tally* files = nullptr) {
  for (double* clock : {&clocks.in_mpi, &clocks.in_mpi_files, &clocks.polling, &clocks.on_core,
                        &clocks.in_kernel, &clocks.queued, &clocks.usual_io})
    *clock *= kSecond;
  clocks.time = kSecond;
  Ledger ledger({}, true);
  ledger.Follow(clocks, seen);
  Figures parts;
  ledger.Fill(parts);
  if (files != nullptr) *files = ledger.file_ns();
  return parts;
}

double Seconds(const Figures& parts, Metric metric) { return parts.Number(metric) / kSecond; }

TEST(Ledger, WithNoLooksTheCountersStillTellSleepFromComputing) {
  const Figures parts = After({.in_mpi = 0.2, .on_core = 0.5});
  EXPECT_NEAR(Seconds(parts, kSleepTime), 0.5, 1e-6);
  EXPECT_NEAR(Seconds(parts, kComputeTime), 0.3, 1e-6);
}

TEST(Ledger, LooksDivideOnlyTheirOwnPartOfTheTime) {
  Tally files;
  const Figures parts = After({.on_core = 0.4},
                              {.blocked = {.looks = 3, .files = {{"/a", 2}}},
                               .running = {.looks = 40, .files = {{"/b", 10}}}},
                              &files);
  EXPECT_NEAR(files["/a"], 0.4 * kSecond, 1);
  EXPECT_NEAR(files["/b"], 0.1 * kSecond, 1);
  EXPECT_NEAR(Seconds(parts, kSleepTime), 0.2, 1e-6);
  EXPECT_NEAR(Seconds(parts, kComputeTime), 0.3, 1e-6);
}

TEST(Ledger, SleepInsideMpiOrBetweenPollsIsMpi) {
  EXPECT_EQ(After({.in_mpi = 0.6, .on_core = 0.4}, {.blocked = {9, 9}})[kSleepTime], 0);
  EXPECT_EQ(After({.polling = 0.6, .on_core = 0.4})[kSleepTime], 0);
}

TEST(Ledger, WaitsForACoreGoWhereTheyWereSeen) {
  const Clocks clocks = {.in_mpi = 0.5, .on_core = 0.6, .queued = 0.4};
  EXPECT_NEAR(Seconds(After(clocks), kNoCoreTime), 0.2, 1e-6);
  EXPECT_EQ(After(clocks, {.inside = {4e8, 3e8}, .outside = {4e8, 0}})[kNoCoreTime], 0);
}

TEST(Ledger, TimeThatTheHostTookIsNoSleep) {
  const Figures parts = After({.on_core = 0.9}, {.running = {.looks = 200}});
  EXPECT_EQ(parts[kSleepTime], 0);
  EXPECT_NEAR(Seconds(parts, kNoCoreTime), 0.1, 1e-6);
}

TEST(Ledger, WithoutSamplesKernelTimeIsForFilesAsFarAsTheBytesExplainIt) {
  const Sightings seen = {.running = {.looks = 9}, .moving_files = {{"/a", 1}}};
  EXPECT_NEAR(Seconds(After({.on_core = 1, .in_kernel = 0.6, .usual_io = 0.2}, seen), kFileTime),
              0.2, 1e-6);
}

TEST(Ledger, ANoisyEstimateOfMpiLeavesNoBias) {
  std::mt19937 random(1);
  Ledger ledger({}, false);
  Clocks now;
  for (int period = 0; period < 600; ++period) {
    now.time += kSecond / 10;
    now.on_core += kSecond / 20;
    now.in_mpi += std::binomial_distribution(5, 0.5)(random) * kSecond / 50;
    ledger.Follow(now, {.blocked = {.looks = 2}});
  }
  Figures parts;
  ledger.Fill(parts);
  EXPECT_NEAR(Seconds(parts, kSleepTime), 30, 1.5);
  EXPECT_NEAR(parts.Number(kSleepTime) + parts.Number(kComputeTime) + now.in_mpi, now.time, 10);
}

}  // namespace
}  // namespace ranktap::agent
