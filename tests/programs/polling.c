/* Polls in two tight loops, for half a second each, and prints how often. */

#include <mpi.h>
#include <stdio.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  long probes = 0, tests = 0;
  int found = 0, value = 0, sent = 0;
  MPI_Request request;
  MPI_Irecv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, &request);
  for (const double end = now() + 0.5; probes % 1000 != 0 || now() < end; ++probes)
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  for (const double end = now() + 0.5; tests % 1000 != 0 || now() < end; ++tests)
    MPI_Test(&request, &found, MPI_STATUS_IGNORE);
  MPI_Send(&sent, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
  for (; !found; ++tests) MPI_Test(&request, &found, MPI_STATUS_IGNORE);
  printf("%ld %ld\n", probes, tests);
  return MPI_Finalize();
}
