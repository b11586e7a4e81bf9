// The calls from which a communicator gets its label.

#pragma once

#include "client/mpi/backend/family.h"

namespace ranktap::mpi::RANKTAP_MPI {

// A call of `Family` that leaves a new communicator in its argument number `kNew`.
template <size_t kNew, class Family = On<0>>
struct Makes : Family {
  static void Count(Call& call, auto... arguments) {
    Communicator::NoteOrigin(*Nth<kNew>(arguments...), call.key());
  }
};

struct SetName {
  static void Count(Call& /*call*/, MPI_Comm comm, const char* /*name*/) {
    Communicator::Rename(comm);
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
