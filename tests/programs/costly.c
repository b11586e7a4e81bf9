/* For benchmarks. `regions N`: visits N regions twice a second, until a file "stop" appears.
 * `ping`: plays ping-pong with 8 bytes for three seconds, and prints percentiles in ns.
 * `first`: prints what the first call at a site takes, and the first of a region, in ns. */

#include <mpi.h>
#include <ranktap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void regions(int count) {
  MPI_Barrier(MPI_COMM_WORLD);
  for (; access("stop", F_OK) != 0; usleep(500000)) {
    for (int i = 0; i < count; ++i) {
      char name[32];
      snprintf(name, sizeof name, "kernel %d", i);
      ranktap_begin(name);
      ranktap_end(name);
    }
    MPI_Barrier(MPI_COMM_SELF);
  }
}

static void ping(int rank) {
  enum { kBuckets = 100000 };
  static long counts[kBuckets];
  long trips = 0, left = 3000000000;
  for (long before = now(); left > 0; ++trips) {
    if (rank == 0) MPI_Send(&left, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&left, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(&left, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    if (rank == 1) continue;
    const long trip = now() - before;
    before += trip;
    ++counts[trip < kBuckets ? trip : kBuckets - 1];
    left -= trip;
  }
  if (rank == 1) return;
  MPI_Sendrecv_replace(&left, 1, MPI_LONG, 1, 0, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  const double shares[] = {0.5, 0.999};
  for (long i = 0, seen = 0, time = 0; i < 2; ++i) {
    while ((double)seen < shares[i] * (double)trips) seen += counts[time++];
    printf("%ld\n", time - 1);
  }
}

static void first(void) {
  PMPI_Barrier(MPI_COMM_SELF);
  const long start = now();
  MPI_Barrier(MPI_COMM_SELF);
  const long middle = now();
  ranktap_begin("solve");
  ranktap_end("solve");
  printf("%ld %ld\n", middle - start, now() - middle);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "regions") == 0) regions(atoi(argv[2]));
  if (strcmp(argv[1], "ping") == 0) ping(rank);
  if (strcmp(argv[1], "first") == 0) first();
  return MPI_Finalize();
}
