#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/diagnose/made_up_job.h"
#include "server/diagnose/stuck.h"

namespace ranktap::diagnose {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A rank for each word: an MPI function; "busy" or "polls"; or "goes" for one that advances.
struct SeenJob : MadeUpJob {
  explicit SeenJob(const std::vector<std::string>& places)
      : MadeUpJob(static_cast<int>(places.size())) {
    for (v1::Rank& rank : ranks) {
      rank.set_is_observed(true);
      const std::string& place = places[rank.rank()];
      if (place == "goes") continue;
      Standing& standing = place == "busy"    ? Stand(rank.rank(), Standing::SPINNING)
                           : place == "polls" ? Stand(rank.rank(), Standing::POLLING, "MPI_Test")
                                              : Stand(rank.rank(), Standing::BLOCKED, place);
      standing.set_is_estimate(true);
      standing.clear_memberships();
    }
    Assess(ranks, job);
  }

  v1::Finding Only() const {
    const Findings findings = FindStuck(*this);
    EXPECT_EQ(findings.size(), 1);
    return findings.empty() ? v1::Finding() : findings[0];
  }
};

TEST(ObservedStall, BlamesTheRankOutsideMpiAndKillsNothing) {
  const v1::Finding stall = SeenJob({"MPI_Barrier", "busy", "polls", "MPI_Recv"}).Only();
  EXPECT_THAT(stall.ranks(), ElementsAre(1));
  EXPECT_THAT(stall.text(), HasSubstr("As estimated"));
  EXPECT_EQ(stall.stuck_ns(), 0);
}

TEST(ObservedStall, BlamesTheOddCallOnlyAgainstAMajority) {
  EXPECT_THAT(SeenJob({"MPI_Barrier", "MPI_Recv", "MPI_Barrier"}).Only().ranks(), ElementsAre(1));
  EXPECT_THAT(SeenJob({"MPI_Barrier", "MPI_Recv"}).Only().ranks(), IsEmpty());
  EXPECT_THAT(SeenJob({"MPI_Recv", "MPI_Recv"}).Only().ranks(), IsEmpty());
}

TEST(ObservedStall, NeedsARankThatWaitsAndNoneThatAdvances) {
  EXPECT_THAT(FindStuck(SeenJob({"MPI_Recv", "goes", "busy"})), IsEmpty());
  EXPECT_THAT(FindStuck(SeenJob({"busy", "polls"})), IsEmpty());
}

TEST(ObservedStall, ACheckpointIsALongPhase) {
  SeenJob job({"MPI_Barrier", "busy"});
  job.nodes[0].heartbeat.mutable_standings(1)->set_io_idle_ns(0);
  EXPECT_EQ(job.Only().kind(), v1::Finding::LONG_PHASE);
}

TEST(ObservedStall, BeforeInitItMayBeKilledUnlessTheRankAwaitsAProcess) {
  SeenJob job({"MPI_Init_thread", "busy"});
  EXPECT_THAT(job.Only().text(), HasSubstr("Rank 1 on n0 has not come to MPI_Init"));
  EXPECT_EQ(job.Only().stuck_ns(), 300 * kSecondNs);
  job.nodes[0].heartbeat.mutable_standings(1)->set_may_await_outsider(true);
  EXPECT_EQ(job.Only().stuck_ns(), 0);
}

TEST(ObservedStall, InsideInitItIsKilledOnlyIfAllRanksAreSeen) {
  SeenJob job({"MPI_Init", "MPI_Init"});
  EXPECT_GT(job.Only().stuck_ns(), 0);
  job.ranks.pop_back();
  EXPECT_EQ(job.Only().stuck_ns(), 0);
}

TEST(ObservedStall, LastsSinceTheLastRankCame) {
  SeenJob job({"MPI_Init", "MPI_Init"});
  job.nodes[0].heartbeat.mutable_standings(0)->set_idle_ns(70 * kSecondNs);
  EXPECT_EQ(job.Only().stuck_ns(), 70 * kSecondNs);
  EXPECT_THAT(job.Only().text(), HasSubstr("for 70.0 s"));
}

TEST(ObservedStall, AnObservedBystanderHidesNoDeadlock) {
  SeenJob job({"goes", "goes", "busy"});
  for (int rank : {0, 1}) {
    job.ranks[rank].set_is_observed(false);
    job.Receiving(rank, 1 - rank);
  }
  Assess(job.ranks, job.job);
  EXPECT_EQ(job.Only().kind(), v1::Finding::DEADLOCK);
  EXPECT_THAT(job.Only().ranks(), ElementsAre(0, 1));
}

}  // namespace
}  // namespace ranktap::diagnose
