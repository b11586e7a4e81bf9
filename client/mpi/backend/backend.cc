#include "client/mpi/backend.h"

#include "client/mpi/backend/combine.h"
#include "client/mpi/backend/tree.h"

namespace ranktap::mpi::RANKTAP_MPI {

void* WrapperOf(const char* wanted);  // In wrappers.cc.

namespace {

bool IsRunning() {
  int initialized = 0;
  int finalized = 0;
  BARE(Initialized)(&initialized);
  BARE(Finalized)(&finalized);
  return initialized != 0 && finalized == 0;
}

MPI_Comm HandleOf(int comm) { return comm == -1 ? MPI_COMM_NULL : CommFromFortran(comm); }

bool CombineOver(int comm, int fallback, Combiner& combiner) {
  MPI_Comm handle = HandleOf(comm);
  if (handle == MPI_COMM_NULL) handle = fallback == -1 ? MPI_COMM_WORLD : HandleOf(fallback);
  return Combine(handle, combiner);
}

}  // namespace

const Backend kBackend = {WrapperOf, IsRunning, CombineOver,
                          [](int comm) { return PlantTree(HandleOf(comm)); }};

}  // namespace ranktap::mpi::RANKTAP_MPI
