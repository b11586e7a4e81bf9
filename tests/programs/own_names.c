// Each rank times as many regions as the argument says, under names that no other rank has.

#include <mpi.h>
#include <ranktap.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < atoi(argv[1]); ++i) {
    char name[32];
    snprintf(name, sizeof name, "r%d-%d", rank, i);
    ranktap_begin(name);
    ranktap_end(name);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
