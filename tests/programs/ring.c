// Passes 256 bytes round a ring until a file named "stop" appears, and prints how many laps it
// made. It receives and probes by wildcard, and aborts if it ever meets a message that is not its
// own.

#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#ifdef REDUCE_OVER
#include <ranktap.h>
#endif

enum { kTag = 3, kBytes = 256 };

static void Check(const MPI_Status* status) {
  int bytes = 0;
  MPI_Get_count(status, MPI_BYTE, &bytes);
  if (status->MPI_TAG != kTag || bytes != kBytes) MPI_Abort(MPI_COMM_WORLD, 99);
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

#ifdef REDUCE_OVER
  if (ranktap_reduce_over(MPI_COMM_NULL) != RANKTAP_BAD_COMMUNICATOR) MPI_Abort(MPI_COMM_WORLD, 98);
  for (int i = 0; i < 2; ++i) {
    if (ranktap_reduce_over(MPI_COMM_WORLD) != RANKTAP_OK) MPI_Abort(MPI_COMM_WORLD, 97);
  }
#endif

  int laps = 0;
  for (int stop = 0; !stop; ++laps) {
    char out[kBytes] = "";
    char in[2 * kBytes];
    MPI_Request request;
    MPI_Status status;
    MPI_Isend(out, kBytes, MPI_BYTE, (rank + 1) % ranks, kTag, MPI_COMM_WORLD, &request);
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    Check(&status);
    MPI_Recv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    Check(&status);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    usleep(3000);
    stop = access("stop", F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("%d\n", laps);
  return MPI_Finalize();
}
