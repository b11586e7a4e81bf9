// Ranks with different parts to play, for as many seconds as the second argument says.
//   polling  the others wait for rank 0 by MPI_Iprobe and a sleep
//   server   the last rank only takes the others' output
//   coupled  the last two ranks are a model of their own, which takes twice as long
//   passing  rank 1 is slow in the middle third of the run
//   threads  rank 0 has twice the work, which four threads do inside a region

#include <mpi.h>
#include <pthread.h>
#include <ranktap.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(way, name) == 0)
#define WORLD MPI_COMM_WORLD

enum { kWork = 50000, kThreads = 4 };

static const char* way;
static int rank;
static int ranks;
static int word;

static void Polling(void) {
  if (rank == 0) {
    usleep(3 * kWork);
    for (int to = 1; to < ranks; ++to) MPI_Send(&word, 1, MPI_INT, to, 0, WORLD);
    return;
  }
  for (int found = 0; !found; usleep(5000)) MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
  MPI_Recv(&word, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void Server(void) {
  for (int from = 0; rank == ranks - 1 && from < rank; ++from)
    MPI_Recv(&word, 1, MPI_INT, from, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == ranks - 1) return;
  usleep(kWork);
  MPI_Send(&word, 1, MPI_INT, ranks - 1, 0, WORLD);
}

static void Coupled(MPI_Comm part) {
  usleep(rank >= ranks - 2 ? 2 * kWork : kWork);
  if (rank >= ranks - 2) {
    MPI_Barrier(part);
  } else {
    MPI_Bcast(&word, 1, MPI_INT, 0, part);
  }
}

static void* Work(void* unused) {
  ranktap_begin("kernel");
  usleep(rank == 0 ? 2 * kWork : kWork);
  ranktap_end("kernel");
  return unused;
}

static void Threads(void) {
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, Work, NULL);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
}

int main(int argc, char** argv) {
  way = argv[1];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &word);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  MPI_Comm part;
  MPI_Comm_split(WORLD, rank >= ranks - 2, rank, &part);
  const double length = atof(argv[2]);
  const double start = MPI_Wtime();
  for (double at = 0; at < length;) {
    if (IS("polling")) Polling();
    if (IS("server")) Server();
    if (IS("coupled")) Coupled(part);
    if (IS("passing")) usleep(rank == 1 && (int)(3 * at / length) == 1 ? 4 * kWork : kWork);
    if (IS("threads")) Threads();
    at = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &at, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  }
  return MPI_Finalize();
}
