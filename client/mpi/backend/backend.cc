#include "client/mpi/backend.h"

#include "client/mpi/backend/combine.h"
#include "client/mpi/backend/tree.h"
#include "client/mpi/backend/world.h"

namespace ranktap::mpi::RANKTAP_MPI {

void* WrapperOf(const char* wanted);  // In wrappers.cc.

namespace {

// The library is asked, since a tool in front of us may have kept MPI_Init from us.
bool IsBetweenInitAndFinalize() {
  int initialized = 0;
  int finalized = 0;
  BARE(Initialized)(&initialized);
  BARE(Finalized)(&finalized);
  return initialized != 0 && finalized == 0;
}

bool IsRunning() { return HasSession() || IsBetweenInitAndFinalize(); }

MPI_Comm HandleOf(int comm) { return comm == -1 ? MPI_COMM_NULL : CommFromFortran(comm); }

bool CombineOver(int comm, int fallback, Combiner& combiner) {
  MPI_Comm handle = HandleOf(comm);
  if (handle == MPI_COMM_NULL && fallback != -1) return Combine(HandleOf(fallback), combiner);
  if (handle != MPI_COMM_NULL) return Combine(handle, combiner);
  if (IsBetweenInitAndFinalize()) return Combine(MPI_COMM_WORLD, combiner);
  // Sessions have no communicator of all ranks, so the rank is by itself.
  combiner.Start(World().rank());
  return true;
}

// A tree is taken down by MPI_Finalize, so figures of a job that has only sessions go straight.
bool PlantTreeOver(int comm) {
  return IsBetweenInitAndFinalize() ? PlantTree(HandleOf(comm))
                                    : IsIntracommunicator(HandleOf(comm));
}

}  // namespace

const Backend kBackend = {WrapperOf, IsRunning, CombineOver, PlantTreeOver};

}  // namespace ranktap::mpi::RANKTAP_MPI
