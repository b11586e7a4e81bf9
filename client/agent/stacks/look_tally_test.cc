#include "client/agent/stacks/look_tally.h"

#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

class Looks : public testing::Test {
 protected:
  Look Outside() { return Look::At({Own(1)}, false); }

  // `turn` is what the caller has on its stack.
  Look In(const std::string& call, int line = 7, const std::string& turn = "turn 1") {
    Look look = Look::At({Own(line), frames_.Intern({v1::Frame::MPI, call})}, false);
    look.visit.stack = turn;
    return look;
  }

  const Seen& After(std::initializer_list<Look> looks) {
    for (const Look& look : looks) tally_.Add(look, 10, 10);
    return tally_.seen();
  }

  const Frame* Own(int line) { return frames_.Intern({v1::Frame::PROGRAM, "main", "a.c", line}); }

  Frames frames_;
  LookTally tally_;
};

TEST_F(Looks, ShareOutTheTime) {
  const Seen& seen = After(
      {In("MPI_Recv"), Outside(), In("MPI_File_write"), Look(), In("MPI_Test"), In("MPI_Wtime")});
  EXPECT_EQ(seen.mpi_ns, 20);
  EXPECT_EQ(seen.file_ns, 10);
  EXPECT_EQ(seen.unread_ns, 10);
  EXPECT_EQ(seen.looks, 5);
}

TEST_F(Looks, AStayEndsOutsideOrOnAnotherLine) {
  EXPECT_EQ(After({In("MPI_Recv"), In("MPI_Recv"), In("MPI_Recv")}).stay.time_ns, 20);
  EXPECT_EQ(After({In("MPI_Recv", 8)}).stay.time_ns, 0);
  EXPECT_EQ(After({Outside(), In("MPI_Recv", 8), In("MPI_Recv", 8)}).stay.time_ns, 10);
}

TEST_F(Looks, TheNextCallOnTheSameLineIsToldByItsCaller) {
  After({In("MPI_Barrier"), In("MPI_Barrier")});
  EXPECT_EQ(After({In("MPI_Barrier", 7, "turn 2"), In("MPI_Barrier", 7, "turn 2")}).stay.time_ns,
            0);
}

TEST_F(Looks, OneDoubtfulLookHidesNoHang) {
  const Look cut = Look::At({Own(3)}, true);
  const Look waiting = In("MPI_Barrier");
  EXPECT_EQ(After({waiting, cut, waiting, In("MPI_Barrier", 7, "noise"), waiting}).stay.time_ns,
            40);
}

TEST_F(Looks, ALoopOfPollsIsOneStay) {
  const Seen& seen = After({Outside(), In("MPI_Iprobe"), Outside(), In("MPI_Iprobe")});
  EXPECT_EQ(seen.stay.time_ns, 30);
  EXPECT_EQ(seen.stay.polls, 2);
}

TEST_F(Looks, TimeInWhichNobodyWatchedIsNoStay) {
  After({In("MPI_Recv")});
  tally_.Add(In("MPI_Recv"), 1000, 0);
  EXPECT_EQ(tally_.seen().stay.time_ns, 0);
  EXPECT_EQ(tally_.seen().mpi_ns, 1010);
}

}  // namespace
}  // namespace ranktap::agent
