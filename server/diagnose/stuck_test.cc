#include "server/diagnose/stuck.h"

#include <csignal>

#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "server/diagnose/crash.h"
#include "server/diagnose/findings.h"
#include "server/diagnose/made_up_job.h"

namespace ranktap::diagnose {
namespace {

using v1::Standing;

constexpr int kHuge = 100'000;

// "STALL 1,2; LONG_PHASE ".
std::string Blame(const Findings& findings) {
  return absl::StrJoin(findings, "; ", [](std::string* text, const v1::Finding& finding) {
    absl::StrAppend(text, v1::Finding::Kind_Name(finding.kind()), " ",
                    absl::StrJoin(finding.ranks(), ","));
  });
}

std::string Blame(const JobFacts& known) { return Blame(FindStuck(known)); }

TEST(Stuck, OneRankHoldsUpAHugeJob) {
  MadeUpJob job(kHuge);
  for (int rank = 0; rank < kHuge; ++rank) {
    if (rank != 17) job.InCollective(rank);
  }
  job.Stand(17, Standing::SPINNING).mutable_place()->set_region("step/solve");
  const Findings findings = FindStuck(job);
  ASSERT_EQ(Blame(findings), "STALL 17");
  EXPECT_EQ(findings[0].text(),
            "Rank 17 on n0 has been computing in step/solve for 300 s; 99,999 ranks wait for it in "
            "MPI_Allreduce.");
  EXPECT_EQ(findings[0].evidence(1), "ranks 0-16,18-99999: waiting in MPI_Allreduce for 300 s");
  EXPECT_EQ(findings[0].begin_ns(), 700 * kSecondNs);
}

TEST(Stuck, AHugeRingOfHalosLeadsToTheOneThatComputes) {
  MadeUpJob job(kHuge);
  job.Stand(0, Standing::SLEEPING);
  for (int rank = 1; rank < kHuge; ++rank) job.InHalo(rank, 0);
  EXPECT_EQ(Blame(job), "STALL 0");
}

TEST(Stuck, ACycleInAHugeJobNamesNoBystander) {
  MadeUpJob job(kHuge);
  for (int rank = 0; rank < kHuge; ++rank) {
    if (rank != 7 && rank != 90'000) job.InCollective(rank);
  }
  job.Receiving(7, 90'000);
  job.Receiving(90'000, 7);
  const Findings findings = FindStuck(job);
  ASSERT_EQ(Blame(findings), "DEADLOCK 7,90000");
  EXPECT_EQ(findings[0].text(),
            "Ranks 7,90000 have waited for each other for 300 s: rank 7 waits to receive from "
            "90000 (tag 5) in MPI_Recv; rank 90000 waits to receive from 7 (tag 5) in MPI_Recv.");
}

TEST(Stuck, InARingOfHalosThoseThatAreAheadAreBystanders) {
  MadeUpJob job(50);
  for (int rank = 0; rank < 50; ++rank) job.InHalo(rank, 20);
  EXPECT_EQ(Blame(job), "DEADLOCK 19,20,21");
}

TEST(Stuck, BlameFollowsTheWaitingAndNotTheMajority) {
  MadeUpJob job(5);
  job.Receiving(0, 1);
  job.Receiving(1, 3);
  for (int rank : {2, 3, 4}) job.Stand(rank, Standing::SPINNING);
  EXPECT_EQ(Blame(job), "STALL 3");
}

TEST(Stuck, PeersOnACommunicatorAreFoundByTheirNumbersThere) {
  MadeUpJob job(4);
  Standing& waiter = job.Stand(0, Standing::POLLING, "MPI_Test");
  MadeUpJob::Join(waiter, 77, 1, 2);
  MadeUpJob::Await(waiter, Standing::Wait::RECEIVE, 0);
  MadeUpJob::Join(job.Stand(3, Standing::STOPPED), 77, 0, 2);
  job.Stand(1, Standing::SPINNING);
  EXPECT_EQ(Blame(job), "STALL 3");
}

TEST(Stuck, TheOddOneOutIsAMismatch) {
  MadeUpJob job(kHuge);
  for (int rank = 0; rank < kHuge; ++rank)
    job.InCollective(rank, rank == 5 ? "MPI_Bcast" : "MPI_Allreduce");
  EXPECT_EQ(Blame(job), "MISMATCH 5");
}

TEST(Stuck, SoIsTheOneThatHasLeftOrTheOneThatHasNot) {
  for (const bool most_leave : {false, true}) {
    MadeUpJob job(4);
    for (int rank = 0; rank < 4; ++rank)
      (rank == 2) != most_leave
          ? static_cast<void>(job.Stand(rank, Standing::FINALIZING, "MPI_Finalize"))
          : job.InCollective(rank);
    EXPECT_EQ(Blame(job), "MISMATCH 2");
  }
}

TEST(Stuck, WaitingForThoseThatGoOnIsNothing) {
  MadeUpJob job(4);
  job.InCollective(0);
  job.Receiving(1, -1);
  job.Receiving(2, 1);

  EXPECT_EQ(Blame(job), "");
}

TEST(Stuck, ARankThatHasJustFinishedIsNotHeldAgainstOlderStandings) {
  MadeUpJob job(2);
  job.InCollective(0);
  job.ranks[1].set_state(v1::Rank::FINISHED);
  job.job.mutable_update_time()->set_seconds(1);
  EXPECT_EQ(Blame(job), "");
  job.job.mutable_update_time()->set_seconds(100);
  EXPECT_EQ(Blame(job), "MISMATCH 1");
}

TEST(Stuck, NeitherWritingNorALongPhaseIsAStall) {
  MadeUpJob writing(2);
  writing.Stand(0, Standing::SLEEPING).set_io_idle_ns(0);
  writing.InCollective(1);
  EXPECT_EQ(Blame(writing), "LONG_PHASE ");
  MadeUpJob computing(2);
  for (int rank : {0, 1}) computing.Stand(rank, Standing::SPINNING);
  EXPECT_EQ(Blame(computing), "LONG_PHASE ");
  EXPECT_EQ(FindStuck(writing)[0].stuck_ns() + FindStuck(computing)[0].stuck_ns(), 0);
}

TEST(Stuck, WhereRanksAreUnmeasuredOrSilentNobodyIsBlamed) {
  MadeUpJob unmeasured(2);
  unmeasured.InCollective(0);
  unmeasured.ranks.pop_back();
  MadeUpJob silent(2, 1);
  silent.Receiving(0, 1);
  silent.Receiving(1, 0);
  silent.nodes[1].silent_ns = 20 * kSecondNs;
  for (const JobFacts* job : {&unmeasured, &silent}) {
    ASSERT_EQ(Blame(*job), "STALL ");
    EXPECT_EQ(FindStuck(*job)[0].stuck_ns(), 0);
  }
  EXPECT_EQ(Blame({FindCrash(silent, false).value()}), "CRASH 1");
}

TEST(Stuck, AMessageOnItsWayOrAnotherThreadIsNoDeadlock) {
  MadeUpJob transfer(2);
  transfer.Receiving(0, 1);
  MadeUpJob::Await(transfer.Stand(1, Standing::BLOCKED, "MPI_Send"), Standing::Wait::SEND, 0);
  MadeUpJob threaded(2);
  threaded.Receiving(0, 1).set_has_other_threads(true);
  threaded.Receiving(1, 0);
  MadeUpJob all_there(2);
  for (int rank : {0, 1}) all_there.InCollective(rank);
  for (const JobFacts* job : {&transfer, &threaded, &all_there}) EXPECT_EQ(Blame(*job), "STALL ");
}

TEST(Stuck, AWaitThatMayLeadOutOfTheJobIsShownAndNeverCallsForAKill) {
  MadeUpJob parent(3);  // Rank 2 is in a long phase, but only a guess would lead there.
  parent.Stand(0, Standing::BLOCKED, "MPI_Recv").set_may_await_outsider(true);
  parent.Receiving(1, 0);
  parent.Stand(2, Standing::SPINNING);
  MadeUpJob gatherer(2);
  gatherer.Receiving(0, -1).set_may_await_outsider(true);
  gatherer.Stand(1, Standing::FINALIZING, "MPI_Finalize");
  MadeUpJob shell(2);
  shell.Stand(0, Standing::SLEEPING).set_may_await_outsider(true);
  shell.InCollective(1);
  for (const auto& [job, blame] :
       {std::pair(&parent, "STALL "), {&gatherer, "STALL "}, {&shell, "STALL 0"}}) {
    ASSERT_EQ(Blame(*job), blame);
    EXPECT_EQ(FindStuck(*job)[0].stuck_ns(), 0);
  }
}

TEST(Stuck, ARankThatNoLongerListsTheCommunicatorIsInferred) {
  MadeUpJob job(4);
  for (int rank : {0, 2}) {
    Standing& standing = job.Stand(rank, Standing::BLOCKED, "MPI_Barrier");
    MadeUpJob::Join(standing, 77, rank, 3);
    MadeUpJob::Enter(standing, "MPI_Barrier");
  }
  job.Stand(1, Standing::SLEEPING).set_has_more_memberships(true);
  Standing& other = job.Stand(3, Standing::FINALIZING, "MPI_Finalize");
  EXPECT_EQ(Blame(job), "STALL 1");
  // Either may be the third member. The finding stays, with less detail.
  other.set_has_more_memberships(true);
  ASSERT_THAT(Blame(job), testing::StartsWith("STALL "));
}

TEST(Stuck, RanksThatAllWaitAreAStallWhateverIsKnown) {
  MadeUpJob lost(2);
  for (int rank : {0, 1}) {
    Standing& standing = lost.Stand(rank, Standing::BLOCKED, "MPI_Barrier");
    MadeUpJob::Join(standing, 77 + rank, 0, 5);
    MadeUpJob::Enter(standing, "MPI_Barrier");
  }
  MadeUpJob finalizing(2);
  for (int rank : {0, 1}) finalizing.Stand(rank, Standing::FINALIZING, "MPI_Finalize");
  for (const JobFacts* job : {&lost, &finalizing}) {
    ASSERT_EQ(Blame(*job), "STALL ");
    EXPECT_EQ(FindStuck(*job)[0].stuck_ns(), 300 * kSecondNs);
  }
}

TEST(Stuck, ARankThatStillPrintsIsBlamedAndNotKilled) {
  MadeUpJob job(2);
  job.Stand(0, Standing::SPINNING).set_silent_ns(kSecondNs);
  job.InCollective(1);
  ASSERT_EQ(Blame(job), "STALL 0");
  EXPECT_EQ(FindStuck(job)[0].stuck_ns(), 0);
  EXPECT_EQ(FindStuck(job)[0].begin_ns(), 700 * kSecondNs);
}

TEST(Stuck, ACollectiveWriteByAFewForAllIsNoStall) {
  MadeUpJob job(3);
  for (int rank : {0, 1, 2}) job.InCollective(rank, "MPI_File_write_all");
  job.nodes[0].heartbeat.mutable_standings(0)->set_io_idle_ns(0);
  EXPECT_EQ(Blame(job), "LONG_PHASE ");
}

TEST(Stuck, ARankThatCannotSayWhichCollectivesItMadeIsNoMismatch) {
  MadeUpJob job(3);
  Standing& root = job.Stand(0, Standing::BLOCKED, "MPI_Reduce");
  MadeUpJob::Join(root, 77, 0, 3);
  MadeUpJob::Enter(root, "MPI_Reduce");
  job.Stand(1, Standing::FINALIZING, "MPI_Finalize").set_has_more_memberships(true);
  MadeUpJob::Join(job.Stand(2, Standing::SPINNING), 77, 2, 3);
  EXPECT_EQ(Blame(job), "STALL 2");
}

TEST(Stuck, AOneSidedCallWaitsForItsTargetOnlyWhileThatIsAway) {
  MadeUpJob away(3);
  MadeUpJob::Await(away.Stand(0, Standing::BLOCKED, "MPI_Win_unlock"), Standing::Wait::TARGET, 2);
  MadeUpJob serving = away;
  for (int rank : {1, 2}) away.Stand(rank, Standing::SPINNING);
  ASSERT_EQ(Blame(away), "STALL 2");
  EXPECT_THAT(FindStuck(away)[0].text(),
              testing::EndsWith("in MPI_Win_unlock on the window of rank 2."));
  for (int rank : {1, 2}) serving.InCollective(rank);
  EXPECT_EQ(Blame(serving), "STALL ");
}

TEST(Crash, TheCauseIsToldFromTheLaunchersKills) {
  MadeUpJob job(3);
  for (v1::Rank& rank : job.ranks) {
    rank.set_state(v1::Rank::DIED);
    rank.set_signal(SIGTERM);
    rank.mutable_end_time()->set_seconds(rank.rank());
  }
  Assess(job.ranks, job.job);
  EXPECT_EQ(Blame({FindCrash(job, false).value()}), "CRASH ");
  job.ranks[2].set_signal(SIGSEGV);
  EXPECT_EQ(Blame({FindCrash(job, false).value()}), "CRASH 2");
}

Findings Stall(std::vector<int> ranks, int64_t begin_ns) {
  v1::Finding stall = MakeFinding(v1::Finding::STALL, std::move(ranks), "text", "");
  stall.set_begin_ns(begin_ns);
  return {stall};
}

TEST(History, AHangThatWasOutOfSightForAWhileIsStillOne) {
  v1::Diagnosis diagnosis;
  Record(Sort::kStuck, Stall({1}, 5), 10, diagnosis);
  Record(Sort::kStuck, Stall({}, 5), 11, diagnosis);
  Record(Sort::kStuck, Stall({1}, 5), 20, diagnosis);
  ASSERT_EQ(Blame(Ranked(diagnosis)), "STALL 1");
  EXPECT_EQ(std::pair(diagnosis.findings(0).id(), diagnosis.findings(0).end_ns()),
            std::pair(1, int64_t{0}));
  Record(Sort::kStuck, Stall({7}, 25), 30, diagnosis);
  EXPECT_EQ(Ranked(diagnosis)[0].id(), 3);
}

TEST(History, ASlowRankThatComesBackOpensItsFindingAgain) {
  v1::Finding straggler = MakeFinding(v1::Finding::STRAGGLER, {1}, "text", "");
  straggler.set_begin_ns(10);
  v1::Diagnosis diagnosis;
  for (const auto& [end_ns, now_ns] : {std::pair(20, 30), {0, 1000}}) {
    straggler.set_end_ns(end_ns);
    Record(Sort::kSlow, {straggler}, now_ns, diagnosis, now_ns - 120);
    ASSERT_EQ(diagnosis.findings_size(), 1);
    EXPECT_EQ(diagnosis.findings(0).end_ns(), end_ns);
  }
}

TEST(History, ANodeThatIsHeardAgainLeavesNoCrash) {
  v1::Diagnosis diagnosis;
  Record(Sort::kCrash, {MakeFinding(v1::Finding::CRASH, {1}, "text", "")}, 10, diagnosis);
  Record(Sort::kCrash, {}, 11, diagnosis);
  EXPECT_TRUE(diagnosis.findings().empty());
}

TEST(History, AStallThatEndsStaysAndALaterOneIsNew) {
  v1::Diagnosis diagnosis;
  Record(Sort::kStuck, Stall({1}, 5), 10, diagnosis);
  Record(Sort::kStuck, Stall({1, 2}, 5), 11, diagnosis);
  Record(Sort::kSlow, {}, 12, diagnosis);
  Record(Sort::kStuck, {}, 13, diagnosis);
  Record(Sort::kStuck, Stall({1}, 15), 20, diagnosis);
  const Findings ranked = Ranked(diagnosis);
  ASSERT_EQ(Blame(ranked), "STALL 1; STALL 1,2");
  EXPECT_EQ(std::tuple(ranked[0].id(), ranked[0].end_ns(), ranked[1].id(), ranked[1].end_ns()),
            std::tuple(2, 0, 1, 13));
}

}  // namespace
}  // namespace ranktap::diagnose
