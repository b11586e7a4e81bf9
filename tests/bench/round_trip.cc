// Two ranks send 8 bytes there and back. Batches past the preloaded tool alternate with batches
// through it. It prints the median bare time in nanoseconds, and the median of the ratios.

#include <cstdio>

#include "tests/bench/bare.h"
#include "tests/bench/compare.h"

int main(int argc, char** argv) {
  using ranktap::bench::Median;
  constexpr int kRounds = 1000;
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // A batch lies between two barriers, as a latency test's loop does.
  const auto batch = [rank](auto send, auto recv) {
    double value = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    const double each = ranktap::bench::NanosecondsFor([&] {
      if (rank == 0) send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
      recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == 1) send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    });
    MPI_Barrier(MPI_COMM_WORLD);
    return each;
  };
  const auto send = BARE(Send);
  const auto recv = BARE(Recv);
  std::vector<double> bare;
  std::vector<double> ratios;
  for (int round = 0; round < kRounds; ++round) {
    bare.push_back(batch(send, recv));
    ratios.push_back(batch(MPI_Send, MPI_Recv) / bare.back());
  }
  if (rank == 0) std::printf("round trip %g %g\n", Median(bare), Median(ratios));
  return MPI_Finalize();
}
