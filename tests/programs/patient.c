// Healthy jobs in which ranks wait long for a process that is no rank of theirs. The argument names
// the way. That process ends once a file named "go" appears.

#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(argv[1], name) == 0)
#define WORLD MPI_COMM_WORLD

static int word;

static void Work(void) {
  for (int go = 0; !go; usleep(20000)) {
    go = access("go", F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &go, 1, MPI_INT, MPI_MAX, WORLD);
  }
}

// The parents wait for the children; or with "spawned", the children for the parents.
static void Spawn(char** argv, int rank) {
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  const int is_child = other != MPI_COMM_NULL;
  if (!is_child)
    MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
  MPI_Comm between = other;
  if (IS("merged")) MPI_Intercomm_merge(other, is_child, &between);
  if (is_child != IS("spawned")) {
    Work();
    if (rank == 0) MPI_Send(&word, 1, MPI_INT, 0, 0, between);
  } else {
    if (rank == 0) MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, between, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
  }
  if (IS("merged")) MPI_Comm_free(&between);
  MPI_Comm_disconnect(&other);
}

static void* AwaitFile(void* done) {
  while (access("go", F_OK) != 0) usleep(20000);
  sem_post(done);
  return NULL;
}

static void* OpenPipe(void* done) {
  fclose(fopen("go", "r"));
  sem_post(done);
  return NULL;
}

// On a semaphore that only this process has, or on one that others could post too.
static void AwaitThread(int is_shared) {
  static sem_t done;
  pthread_t thread;
  sem_init(&done, is_shared, 0);
  pthread_create(&thread, NULL, is_shared ? AwaitFile : OpenPipe, &done);
  sem_wait(&done);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  if (IS("spawn") || IS("merged") || IS("spawned")) Spawn(argv, rank);
  if (rank == 0 && IS("child")) word = system("until [ -e go ]; do :; done");
  if (rank == 0 && IS("pipe")) fclose(fopen("go", "r"));
  if (rank == 0 && (IS("thread") || IS("semaphore"))) AwaitThread(IS("semaphore"));
  // The wait that is over must not count towards this.
  if (rank == 0) usleep(500000);
  MPI_Barrier(WORLD);
  return MPI_Finalize();
}
