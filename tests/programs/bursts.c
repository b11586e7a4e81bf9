// bursts TRIPS PAUSE ROUNDS. In each round, the first and the last rank send 8 bytes there and back
// so many times, and then the last computes for so many seconds. Each rank prints the seconds that
// it spent in all of that, and in computing.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int last = size - 1;
  const long trips = strtol(argv[1], NULL, 10);
  const double pause = strtod(argv[2], NULL);
  double value = 0;
  double computed = 0;
  const double start = MPI_Wtime();
  for (long round = strtol(argv[3], NULL, 10); round > 0; --round) {
    for (long trip = 0; trip < trips; ++trip) {
      if (rank == 0) MPI_Send(&value, 1, MPI_DOUBLE, last, 0, MPI_COMM_WORLD);
      MPI_Recv(&value, 1, MPI_DOUBLE, last - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == last && trip == trips - 1) {
        const double began = MPI_Wtime();
        while (MPI_Wtime() < began + pause) continue;
        computed += MPI_Wtime() - began;
      }
      if (rank != 0) MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
  }
  printf("%d %g %g\n", rank, MPI_Wtime() - start, computed);
  return MPI_Finalize();
}
