// For the benchmark of sampling. Runs until a file called "stop" appears.
//   dozing: works for a 128th of its time, so that 128 ranks fill a core.
//   writing: the same, but it also writes to a file each time.
//   counting: reads the clock, and prints the share of each tenth of a second that it lost.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// A gap of over a millisecond is another process's turn, and not the cost of a sample.
static double lost_in(double seconds) {
  double lost = 0;
  for (double last = now(), end = last + seconds; last < end;) {
    const double gap = now() - last;
    if (gap > 1e-6 && gap < 1e-3) lost += gap;
    last += gap;
  }
  return lost / seconds;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  static char block[1 << 16];
  FILE* file = strcmp(argv[1], "writing") == 0 ? tmpfile() : NULL;
  while (access("stop", F_OK) != 0) {
    if (strcmp(argv[1], "counting") != 0) {
      if (file != NULL && pwrite(fileno(file), block, sizeof block, 0) < 0) return 1;
      lost_in(0.001);
      usleep(127000);
    } else {
      const double lost = lost_in(0.1);
      printf("%f %f\n", now(), lost);
      fflush(stdout);
    }
  }
  return MPI_Finalize();
}
