#include "server/diagnose/scene.h"

#include "absl/strings/str_join.h"
#include "core/wire/rank_list.h"
#include "gtest/gtest.h"
#include "server/diagnose/made_up_job.h"
#include "server/diagnose/stuck.h"

namespace ranktap::diagnose {
namespace {

// "!17 -> ; 0-16 MPI_Recv -> 0", where "!" is blame and the last number a group.
std::string Picture(const JobFacts& known) {
  return absl::StrJoin(SceneOf(known, FindStuck(known)).groups(), "; ",
                       [](std::string* text, const v1::Scene::Group& group) {
                         absl::StrAppend(text, group.is_blamed() ? "!" : "",
                                         FormatRanks(group.ranks()), " ", group.function(),
                                         group.region(), group.is_silent() ? "?" : "", ">",
                                         absl::StrJoin(group.waits_for(), ","));
                       });
}

TEST(SceneOf, AHugeStallIsTwoGroups) {
  MadeUpJob job(100'000);
  for (int rank = 0; rank < 100'000; ++rank) {
    if (rank != 17) job.InCollective(rank);
  }
  job.Stand(17, v1::Standing::SPINNING).mutable_place()->set_region("solve");
  EXPECT_EQ(Picture(job), "!17 solve>; 0-16,18-99999 MPI_Allreduce>0");
}

TEST(SceneOf, TheRanksOfADeadlockStandApart) {
  MadeUpJob job(4);
  job.Receiving(1, 2);
  job.Receiving(2, 1);
  for (int rank : {0, 3}) job.InCollective(rank);
  EXPECT_EQ(Picture(job), "!1 MPI_Recv>1; !2 MPI_Recv>0; 0,3 MPI_Allreduce>0,1");
}

TEST(SceneOf, APlaceFromASilentNodeIsMarked) {
  MadeUpJob job(4, 2);
  for (int node : {0, 1}) {
    v1::Heartbeat::Crowd& crowd = *job.nodes[node].heartbeat.add_crowds();
    crowd.mutable_place()->set_region("solve");
    for (int rank : {2 * node, 2 * node + 1}) crowd.add_ranks(rank);
  }
  EXPECT_EQ(Picture(job), "0-3 solve>");
  job.nodes[1].silent_ns = 6 * kSecondNs;
  EXPECT_EQ(Picture(job), "0-1 solve>; 2-3 solve?>");
}

}  // namespace
}  // namespace ranktap::diagnose
