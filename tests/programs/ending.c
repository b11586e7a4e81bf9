// Fifty barriers, and then rank 1 ends in the way that the argument names. With "hang", all ranks
// make ten more a second later, and then sleep for good. "handle" is the same, but on SIGTERM they
// call MPI_Abort, as PETSc does; and with "quit" they leave by _exit.

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void Abort(int signal) { MPI_Abort(MPI_COMM_WORLD, signal); }  // NOLINT: as programs do.

static void Quit(int signal) { _exit(signal); }

int main(int argc, char** argv) {
  const char* ending = argv[1];
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 50; ++i) MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) {
    if (strcmp(ending, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(ending, "segv") == 0) raise(SIGSEGV);
    if (strcmp(ending, "exit") == 0) exit(0);
    while (strcmp(ending, "memory") == 0) {
      volatile char* page = malloc(4096);
      *page = 1;
    }
  }
  if (strcmp(ending, "handle") == 0) signal(SIGTERM, Abort);
  if (strcmp(ending, "quit") == 0) signal(SIGTERM, Quit);
  if (strstr("hang handle quit", ending) != NULL) {
    sleep(1);
    for (int i = 0; i < 10; ++i) MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) fclose(fopen("hanging", "w"));
    pause();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
