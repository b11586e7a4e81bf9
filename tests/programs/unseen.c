// A job for looks from outside, which needs nothing of ranktap's. The argument names its way. Those
// that do not hang go on until a file named "stop" appears.

#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define IS(name) (strcmp(argv[1], name) == 0)
#define WORLD MPI_COMM_WORLD

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

__attribute__((noinline)) static void Compute(double seconds) {
  for (const double end = Now() + seconds; Now() < end;) {
    for (volatile int i = 0; i < 20000; ++i) continue;
  }
}

static int IsRank(const char* number) {
  const char* own = getenv("OMPI_COMM_WORLD_RANK");
  if (own == NULL) own = getenv("PMI_RANK");
  return own != NULL && strcmp(own, number) == 0;
}

int main(int argc, char** argv) {
  int rank = 0;
  int is_over = 0;
  if (IS("never") && IsRank("1")) pause();  // never
  while (IS("late") && IsRank("1") && access("go", F_OK) != 0) usleep(10000);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm working;
  MPI_Comm_split(WORLD, IS("server") && rank == 0, 0, &working);
  if (rank == 0) close(creat("started", 0600));
  for (volatile unsigned turn = 0; IS("busy") && rank == 1;) ++turn;                        // busy
  if (IS("odd") && rank == 1) MPI_Recv(&rank, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);  // odd
  if (IS("server") && rank == 0) MPI_Recv(&is_over, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
  for (volatile int step = 0; !is_over; ++step) {
    if (IS("lagging") && rank == 1) Compute(0.3);
    if (IS("thirds")) usleep(rank == 1 ? 150000 : 50000);
    if (IS("server") || IS("late")) usleep(10000 * rank);
    if (IS("crash") && rank == 1 && access("go", F_OK) == 0) abort();
    is_over = access("stop", F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &is_over, 1, MPI_INT, MPI_MAX, working);  // step
  }
  if (IS("server") && rank == 1) MPI_Send(&is_over, 1, MPI_INT, 0, 0, WORLD);
  return MPI_Finalize();
}
