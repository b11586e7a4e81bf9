// Sites and communicators, on four ranks. Rank 2 is slow just before the second barrier.

#include <mpi.h>
#include <unistd.h>

namespace solver {

[[gnu::noinline]] int Step(MPI_Comm comm, int peer) {
  double out[100] = {};
  double in[100];
  return 1 + MPI_Sendrecv(out, 100, MPI_DOUBLE, peer, 0, in, 100, MPI_DOUBLE, peer, 0, comm,
                          MPI_STATUS_IGNORE);
}

}  // namespace solver

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 2) usleep(400000);
  MPI_Barrier(MPI_COMM_WORLD);  // second

  // The second communicator is likely to get the first one's handle.
  MPI_Comm comm{};
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);  // reversed
  solver::Step(comm, rank);
  MPI_Comm_free(&comm);
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &comm);
  MPI_Comm_set_name(comm, "pairs");
  for (int i = 0; i < 3; ++i) solver::Step(comm, 1 - rank % 2);
  MPI_Request request{};
  if (rank == 1) usleep(300000);
  MPI_Ibarrier(comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  return MPI_Finalize();
}
