// The calls that make, name and free communicators.

#pragma once

#include "client/mpi/backend/family.h"

namespace ranktap::mpi::RANKTAP_MPI {

// A call of `Family` that leaves a new communicator in its argument number `kNew`.
template <size_t kNew, class Family = On<0>>
struct Makes : Family {
  static void Count(Call call, auto... arguments) {
    Communicator::NoteOrigin(*Nth<kNew>(arguments...), call.key());
  }
};

struct CommFree {
  static int Run(Call /*call*/, auto bare, MPI_Comm* comm) {
    // A handler for these errors may not return.
    if (comm == nullptr || *comm == MPI_COMM_NULL || *comm == MPI_COMM_WORLD ||
        *comm == MPI_COMM_SELF)
      return bare(comm);
    const Communicator::Freeing freeing(*comm);
    return bare(comm);
  }
};

struct SetName {
  static void Count(Call /*call*/, MPI_Comm comm, const char* /*name*/) {
    Communicator::Rename(comm);
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
