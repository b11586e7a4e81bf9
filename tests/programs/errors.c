// Prints the codes and statuses of calls that fail, on two ranks.

#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

static jmp_buf escape;

static void Show(const char* what, int error) {
  MPI_Error_class(error, &error);
  printf("%s: %d\n", what, error);
}

static void JumpOut(MPI_Comm* comm, int* error, ...) {
  (void)comm, (void)error;
  longjmp(escape, 1);
}

int main(int argc, char** argv) {
  char bytes[64] = "";
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  for (int ignoring = 0; ignoring < 2; ++ignoring) {
    MPI_Request requests[2];
    MPI_Status statuses[2] = {{0}};
    for (int i = 0; i < 2 && rank == 0; ++i) MPI_Send(bytes, 8, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    if (rank == 0) continue;
    MPI_Irecv(bytes, 8, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(bytes + 32, 4, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[1]);
    Show("truncated", MPI_Waitall(2, requests, ignoring ? MPI_STATUSES_IGNORE : statuses));
    for (int i = 0; i < 2; ++i)
      Show(requests[i] == MPI_REQUEST_NULL ? "freed" : "kept", statuses[i].MPI_ERROR);
  }
  if (rank == 1) {
    Show("bad rank", MPI_Send(bytes, 8, MPI_CHAR, 99, 0, MPI_COMM_WORLD));
    Show("bad type", MPI_Send(bytes, 8, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD));
    Show("bad communicator", MPI_Bcast(bytes, 8, MPI_CHAR, 0, MPI_COMM_NULL));
    Show("no requests", MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE));
  }
#ifdef OPEN_MPI  // MPICH keeps a lock when a handler does not return.
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(JumpOut, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  if (setjmp(escape) == 0) MPI_Ssend(bytes, 8, MPI_CHAR, 99, 0, MPI_COMM_WORLD);
#endif
  MPI_Barrier(MPI_COMM_WORLD);
  usleep(500000);
  return MPI_Finalize();
}
