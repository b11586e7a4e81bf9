#include "server/diagnose/assess.h"

#include <csignal>

#include "core/model/metrics.h"
#include "core/os/clock.h"
#include "core/wire/metric_names.h"
#include "gtest/gtest.h"

namespace ranktap::diagnose {
namespace {

// Ranks of 100 s each, with these seconds in MPI.
std::vector<v1::Rank> Ranks(std::initializer_list<uint64_t> mpi_seconds) {
  std::vector<v1::Rank> ranks;
  for (uint64_t seconds : mpi_seconds) {
    v1::Rank& rank = ranks.emplace_back();
    rank.set_rank(static_cast<int>(ranks.size()) - 1);
    rank.set_node("n1");
    rank.set_state(v1::Rank::RUNNING);
    (*rank.mutable_totals())["time_ns"] = 100'000'000'000;
    (*rank.mutable_totals())["mpi_time_ns"] = seconds * 1'000'000'000;
  }
  return ranks;
}

v1::Job Assessed(const std::vector<v1::Rank>& ranks) {
  v1::Job job;
  job.set_mpi_library("some MPI");
  Assess(ranks, job);
  return job;
}

TEST(Assess, SaysHowTheTimeIsSpentAndNothingOfBalance) {
  EXPECT_EQ(Assessed(Ranks({2, 78})).verdict(), "Mostly outside MPI: MPI takes 40% of the time.");
  EXPECT_EQ(Assessed(Ranks({90})).verdict(),
            "Mostly communicating or waiting: MPI takes 90% of the time.");
}

TEST(Assess, TheAccountSaysWhatTheTimeOutsideMpiIs) {
  const auto verdict = [](const Figures& seconds) {
    std::vector<v1::Rank> ranks = Ranks({10});
    for (const auto& [metric, count] : seconds.cells())
      (*ranks[0].mutable_totals())[NameOf(metric)] = count * 1'000'000'000;
    return Assessed(ranks).verdict();
  };
  EXPECT_EQ(verdict({{kComputeTime, 90}}), "Mostly computing: MPI takes 10% of the time.");
  EXPECT_EQ(
      verdict({{kComputeTime, 20}, {kFileTime, 30}, {kSleepTime, 40}}),
      "Mostly asleep, or reading and writing: MPI takes 10% of the time, files 30% and sleep 40%.");
  EXPECT_EQ(verdict({{kSleepTime, 90}, {kWorkerTime, 100}, {kWorkerUsefulTime, 180}}),
            "Mostly computing: MPI takes 10% of the time and waiting for threads 90%; its threads "
            "compute for 90% of theirs.");
}

TEST(Assess, SleepBetweenPollsIsNotComputing) {
  std::vector<v1::Rank> ranks = Ranks({1});
  (*ranks[0].mutable_totals())["polling_time_ns"] = 80'000'000'000;
  EXPECT_EQ(
      Assessed(ranks).verdict(),
      "Mostly communicating or waiting: MPI takes 1% of the time and sleep between polls 80%.");
}

TEST(Assess, AJobOfAMomentIsNotJudged) {
  std::vector<v1::Rank> ranks = Ranks({0});
  ranks[0].set_state(v1::Rank::FINISHED);
  (*ranks[0].mutable_totals())["time_ns"] = 56'000'000;
  EXPECT_EQ(Assessed(ranks).verdict(), "Too short to judge: it ran for 56.0 ms.");
}

TEST(Assess, TotalsOfDifferentAgesGiveNoEfficiency) {
  std::vector<v1::Rank> ranks = Ranks({2, 50});
  (*ranks[0].mutable_totals())["time_ns"] = 10'000'000'000;
  EXPECT_FALSE(Assessed(ranks).has_efficiency());
  ranks[0].set_state(v1::Rank::FINISHED);
  EXPECT_TRUE(Assessed(ranks).has_efficiency());
}

TEST(Assess, IsFinishedOnlyWhenEveryRankIs) {
  std::vector<v1::Rank> ranks = Ranks({1, 1});
  ranks[0].set_state(v1::Rank::FINISHED);
  EXPECT_EQ(Assessed(ranks).state(), v1::Job::RUNNING);
  ranks[1].set_state(v1::Rank::FINISHED);
  EXPECT_EQ(Assessed(ranks).state(), v1::Job::FINISHED);
}

TEST(Assess, ACrashOutranksTheKillsThatFollowItWhateverTheClocksSay) {
  std::vector<v1::Rank> ranks = Ranks({1, 1});
  for (v1::Rank& rank : ranks) rank.set_state(v1::Rank::DIED);
  ranks[0].set_signal(SIGTERM);
  ranks[1].set_signal(SIGSEGV);
  ranks[1].set_ending("was killed by SIGSEGV");
  ranks[1].mutable_read_time()->set_seconds(3600);
  EXPECT_EQ(Assessed(ranks).state(), v1::Job::ABORTED);
  EXPECT_EQ(Assessed(ranks).ending(), "rank 1 on n1 was killed by SIGSEGV");
}

TEST(Assess, BlamesTheTimeLimitOnlyOnceItHasPassed) {
  std::vector<v1::Rank> ranks = Ranks({1});
  ranks[0].set_state(v1::Rank::DIED);
  ranks[0].set_signal(SIGTERM);
  ranks[0].set_ending("was killed by SIGTERM");
  v1::Job job;
  job.set_period_ns(3'600'000'000'000);
  job.mutable_scheduler()->set_time_limit_ns(60'000'000'000);
  job.mutable_scheduler()->mutable_limit_time()->set_seconds(60);
  Assess(ranks, job);
  EXPECT_EQ(job.ending(), "rank 0 on n1 was killed by SIGTERM, as when a job is cancelled");
  ranks[0].mutable_read_time()->set_seconds(80);
  Assess(ranks, job);
  EXPECT_EQ(job.ending(), "it reached its time limit of 60.0 s");
}

TEST(Assess, LeavesASuspensionOutOfTheShares) {
  std::vector<v1::Rank> ranks = Ranks({2, 82});
  for (v1::Rank& rank : ranks) (*rank.mutable_totals())["suspended_time_ns"] = 80'000'000'000;
  (*ranks[1].mutable_totals())["suspended_mpi_time_ns"] = 80'000'000'000;
  EXPECT_EQ(Assessed(ranks).verdict(), Assessed(Ranks({10, 10})).verdict());
  EXPECT_DOUBLE_EQ(Assessed(ranks).efficiency().parallel(), 0.9);
}

TEST(NoticeSilence, ASuspendedJobIsLostOnlyAfterADay) {
  v1::Job job = Assessed(Ranks({1}));
  job.set_is_suspended(true);
  NoticeSilence(absl::FromUnixSeconds(80'000), job);
  EXPECT_EQ(job.state(), v1::Job::RUNNING);
  NoticeSilence(absl::FromUnixSeconds(90'000), job);
  EXPECT_EQ(job.state(), v1::Job::LOST);
}

TEST(NoticeSilence, AllowsForALongPeriod) {
  v1::Job job = Assessed(Ranks({1}));
  job.set_period_ns(60'000'000'000);
  NoticeSilence(absl::FromUnixSeconds(100), job);
  EXPECT_EQ(job.state(), v1::Job::RUNNING);
  NoticeSilence(absl::FromUnixSeconds(200), job);
  EXPECT_EQ(job.state(), v1::Job::LOST);
}

}  // namespace
}  // namespace ranktap::diagnose
