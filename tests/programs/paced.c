// Twenty steps, each of which sleeps for so many milliseconds or, if that is negative, computes.
#include <mpi.h>
#include <ranktap.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const long pause = strtol(argv[1], NULL, 10);
  for (int step = 0, sum = 0; step < 20; ++step) {
    ranktap_begin("step");
    ranktap_begin("work");
    if (pause > 0) usleep(1000 * pause);
    for (const clock_t end = clock() - pause * CLOCKS_PER_SEC / 1000; clock() < end;) continue;
    ranktap_end("work");
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    ranktap_end("step");
  }
  return MPI_Finalize();
}
