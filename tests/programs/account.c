// account WAY SECONDS. In each step all ranks compute for 40 ms, and then spend about as long in
// the way named. With "all" after those, every rank does; otherwise only rank 0. It prints the
// shares of its time that each rank spent in the two, by its own clock.

#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define IS(name) (strcmp(way, name) == 0)
#define FOR(seconds) for (const double end = now() + (seconds); now() < end;)

enum { kBlock = 1 << 20, kBlocks = 16 };
static const double kStep = 0.04;
static const char* way;
static char block[kBlock];
static char name[32];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void must(int holds) {
  if (!holds) abort();
}

APART static void compute(double seconds) {
  FOR(seconds) for (volatile int i = 0; i < 5000; ++i) continue;
}

APART static void load_input(int file) {
  FOR(kStep) if (read(file, block, kBlock) <= 0) lseek(file, 0, SEEK_SET);
}

static void use_file(int file, FILE* text, MPI_File shared, int rank) {
  static long turn;
  if (IS("read")) load_input(file);
  FOR(IS("read") ? 0 : kStep) {
    const off_t place = turn++ % kBlocks * kBlock;
    if (IS("sync") || IS("pwrite")) must(pwrite(file, block, kBlock, place) > 0);
    if (IS("sync")) fdatasync(file);
    if (IS("write") && place == 0) lseek(file, 0, SEEK_SET);
    for (int i = 0; IS("small") && i < 20; ++i) must(write(file, block, 16) > 0);
    if (IS("write")) must(write(file, block, kBlock) > 0);
    for (int i = 0; IS("text") && i < 100; ++i)
      fprintf(text, "%g %g\n", 1.1 * i, 0.3 * (double)turn);
    if (IS("mpi-io"))
      MPI_File_write_at(shared, place + (off_t)rank * kBlocks * kBlock, block, kBlock, MPI_CHAR,
                        MPI_STATUS_IGNORE);
  }
}

static void* feed(void* pipe_ends) {
  for (;; usleep((int)(2e6 * kStep))) must(write(((int*)pipe_ends)[1], "", 1) == 1);
}

int main(int argc, char** argv) {
  int rank = 0;
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  way = argv[1];
  snprintf(name, sizeof name, "data.%d", rank);
  const int is_posix = IS("sync") || IS("pwrite") || IS("write") || IS("read") || IS("small");
  const int file = is_posix ? open(name, O_RDWR | O_CREAT, 0600) : -1;
  for (int i = 0; IS("read") && i < kBlocks; ++i) must(write(file, block, kBlock) > 0);
  FILE* text = IS("text") ? fopen(name, "w") : NULL;
  MPI_File shared = MPI_FILE_NULL;
  if (IS("mpi-io"))
    MPI_File_open(MPI_COMM_WORLD, "data.0", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &shared);
  static int pipe_ends[2];
  pthread_t feeder = 0;
  if (IS("pipe")) must(pipe(pipe_ends) == 0 && pthread_create(&feeder, NULL, feed, pipe_ends) == 0);
  close(creat("started", 0600));

  const double start = now();
  double spent[2] = {0, 0};
  for (double at = 0; at < strtod(argv[2], NULL);) {
    spent[0] -= now();
    compute(kStep);
    spent[0] += now();
    spent[1] -= now();
    if (rank == 0 || argc > 3) {
      if (IS("sleep")) usleep((int)(1e6 * kStep));
      if (IS("compute")) compute(kStep);
      if (IS("pipe")) must(read(pipe_ends[0], block, 1) == 1);
      if (is_posix || IS("text") || IS("mpi-io")) use_file(file, text, shared, rank);
    }
    spent[1] += now();
    at = now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &at, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  printf("%d %g %g\n", rank, spent[0] / (now() - start), spent[1] / (now() - start));
  if (IS("mpi-io")) MPI_File_close(&shared);
  if (text != NULL) fclose(text);
  return MPI_Finalize();
}
