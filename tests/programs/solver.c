// solver STEPS ITERATIONS: each step has a serial part, and iterations of a solver that the ranks
// share. They sleep, so that more ranks than cores will do. With no STEPS, it goes on for ever.
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int size = 0;
  int sum = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const long steps = strtol(argv[1], NULL, 10);
  const long iterations = strtol(argv[2], NULL, 10);
#ifdef MOVED
#line 100
#endif
  for (long step = 0; steps == 0 || step < steps; ++step) {
    for (long i = 0; i < iterations; ++i) {
      usleep(12000 / size);
      MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    usleep(12000);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
