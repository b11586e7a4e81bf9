// Integrates for pi, and prints its own table of timers over all ranks. It needs no collector.
//
//   mpicc pi.c $(pkg-config --cflags --libs ranktap) && mpirun -n 4 ./a.out

#include <mpi.h>
#include <ranktap.h>
#include <stdio.h>

enum { kRounds = 20, kSlices = 200000 };

static double Integrate(int round, int rank, int ranks) {
  double sum = 0;
  int slices = 0;
  ranktap_begin("integrate");
  for (int slice = round * kSlices + rank; slice < (round + 1) * kSlices;
       slice += ranks, ++slices) {
    const double x = (slice + 0.5) / (kRounds * kSlices);
    sum += 4 / (1 + x * x);
  }
  ranktap_count_work(6.0 * slices, 0, 0);
  ranktap_end("integrate");
  return sum / (kRounds * kSlices);
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  double pi = 0;
  for (int round = 0; round < kRounds; ++round) {
    ranktap_begin("round");
    double part = Integrate(round, rank, ranks);
    MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    ranktap_end("round");
    ranktap_value("pi", pi += part);
    ranktap_progress(round + 1, kRounds);
  }

  ranktap_summary* summary = ranktap_reduce(NULL, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("pi is %.8f\n", pi);
    ranktap_write_report(summary, NULL, stdout);
  }
  ranktap_summary_free(summary);
  return MPI_Finalize();
}
