#include "server/diagnose/ending.h"

#include <csignal>

#include "core/os/clock.h"
#include "gtest/gtest.h"
#include "server/diagnose/crash.h"
#include "server/diagnose/made_up_job.h"

namespace ranktap::diagnose {
namespace {

using Cause = Ending::Cause;

// Two ranks on each of two nodes, all last read at 100 s.
class EndingTest : public testing::Test {
 protected:
  EndingTest() {
    for (v1::Rank& rank : job_.ranks) ReadAt(rank, 100);
  }

  static void ReadAt(v1::Rank& rank, double seconds) {
    rank.set_read_ns(static_cast<int64_t>(seconds * kSecondNs));
    *rank.mutable_read_time() = ToProto(absl::UnixEpoch() + absl::Seconds(seconds));
  }

  v1::Rank& Die(int number, double seconds, int signal = 0) {
    v1::Rank& rank = job_.ranks[number];
    ReadAt(rank, seconds);
    *rank.mutable_end_time() = rank.read_time();
    rank.set_state(v1::Rank::DIED);
    rank.set_signal(signal);
    rank.set_ending("died");
    return rank;
  }

  void Signal(int signal, int seconds) {
    end().set_signal(signal);
    end().set_signal_ns(seconds * kSecondNs);
  }

  v1::CommandEnd& end() { return *job_.job.mutable_command_end(); }
  Ending ending() const { return EndingOf(job_.ranks, job_.job).value(); }
  size_t Settle() { return SettleUnseenRanks(job_.job, job_.ranks).size(); }

  MadeUpJob job_{4, 2};
};

TEST_F(EndingTest, AfterASignalToEndNoWayOfDyingIsARanksFault) {
  Signal(SIGTERM, 100);
  for (int signal : {0, SIGKILL, SIGABRT, SIGSEGV, SIGPIPE}) {
    Die(2, 101, signal);
    EXPECT_EQ(ending().cause, Cause::kOutside) << signal;
    EXPECT_EQ(ending().text, signal == SIGABRT || signal == SIGSEGV
                                 ? "its command was sent SIGTERM, and then rank 2 on n1 died"
                                 : "its command was sent SIGTERM");
  }
}

TEST_F(EndingTest, ASignalExcusesNeitherAnEarlierCrashNorAMuchLaterOne) {
  Die(2, 100, SIGSEGV);
  for (int seconds : {110, 10}) {
    Signal(SIGINT, seconds);
    EXPECT_EQ(ending().cause, Cause::kRank) << seconds;
  }
}

TEST_F(EndingTest, ACrashInTheCheckpointThatASignalAskedForIsACrash) {
  Signal(SIGALRM, 100);
  Die(2, 101, SIGSEGV);
  EXPECT_EQ(ending().cause, Cause::kRank);
  Die(2, 101, SIGALRM);
  EXPECT_EQ(ending().cause, Cause::kOutside);
}

TEST_F(EndingTest, AnOrphanIsNotBlamedButHidesNoCrash) {
  Die(0, 101).set_lost_its_launcher(true);
  EXPECT_EQ(ending().cause, Cause::kOutside);
  Die(3, 102, SIGSEGV);
  EXPECT_EQ(std::pair(ending().cause, ending().rank->rank()), std::pair(Cause::kRank, 3));
}

TEST_F(EndingTest, AKilledRankIsBlamedOnlyIfOthersOutlivedIt) {
  for (int rank = 0; rank < 4; ++rank) Die(rank, 101, SIGKILL);
  EXPECT_EQ(ending().cause, Cause::kUnknown);
  Die(1, 101.01, SIGKILL);
  EXPECT_EQ(std::pair(ending().cause, ending().rank->rank()), std::pair(Cause::kRank, 0));
  Die(1, 100, SIGTERM);
  EXPECT_EQ(ending().cause, Cause::kOutside);
}

TEST_F(EndingTest, ASignalThatSeveralDiedOfIsNobodysUnlessItIsAFault) {
  for (const auto& [signal, cause] :
       {std::pair(SIGXCPU, Cause::kUnknown), {SIGFPE, Cause::kRank}}) {
    Die(0, 101, signal);
    Die(3, 102, signal);
    EXPECT_EQ(ending().cause, cause);
  }
}

TEST_F(EndingTest, OurOwnKillIsNoCrash) {
  end().set_is_stall_kill(true);
  EXPECT_FALSE(EndingOf(job_.ranks, job_.job));
  Die(0, 101, SIGKILL);
  EXPECT_FALSE(FindCrash(job_, true));
}

TEST_F(EndingTest, RanksEndWithTheirCommandUnlessOneIsHeardLater) {
  EXPECT_EQ(Settle(), 0);
  end().set_exit_ns(105 * kSecondNs);
  end().set_exit_status(137);
  EXPECT_EQ(Settle(), 4);
  EXPECT_EQ(Settle(), 0);
  Assess(job_.ranks, job_.job);
  EXPECT_EQ(job_.job.verdict(),
            "Aborted: its command exited with status 137, and no rank was seen to die. The end of "
            "4 ranks was not seen, so what they did after 100 s may be missing.");
  EXPECT_TRUE(FindCrash(job_, false).value().ranks().empty());

  ReadAt(job_.ranks[3], 110);
  EXPECT_EQ(Settle(), 4);
  Assess(job_.ranks, job_.job);
  EXPECT_EQ(std::tuple(job_.job.state(), job_.job.ending(), job_.ranks[0].notices_size()),
            std::tuple(v1::Job::RUNNING, "", 0));
}

TEST_F(EndingTest, AnAbortEndsTheOthersAndKeepsTheBlame) {
  Die(1, 100).set_called_abort(true);
  EXPECT_EQ(Settle(), 3);
  EXPECT_EQ(std::pair(ending().cause, ending().rank->rank()), std::pair(Cause::kRank, 1));
}

TEST_F(EndingTest, ANodeIsNotSilentThroughASuspensionOrAnOutage) {
  job_.nodes[1].silent_ns = 500 * kSecondNs;
  job_.job.mutable_update_time()->set_seconds(1000);
  job_.job.mutable_heard_since()->set_seconds(999);
  EXPECT_FALSE(FindCrash(job_, false));
  job_.job.mutable_heard_since()->set_seconds(900);
  EXPECT_TRUE(FindCrash(job_, false));
  job_.nodes[1].heartbeat.set_is_suspended(true);
  EXPECT_FALSE(FindCrash(job_, false));
}

}  // namespace
}  // namespace ranktap::diagnose
