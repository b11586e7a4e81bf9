// The families (see family.h) that wrappers.cc uses for the calls that make, name and free
// communicators.

#pragma once

#include "client/mpi/backend/family.h"

namespace ranktap::mpi::RANKTAP_MPI {

// A call of `Family` that leaves a new communicator in its argument number `kNew`.
template <size_t kNew, class Family = Together<On<0>>>
struct Makes : Family {
  static void Count(Call call, auto... arguments) {
    Communicator::NoteOrigin(*Nth<kNew>(arguments...), call.key());
    MPI_Comm parent = MPI_COMM_NULL;
    if constexpr (RoleOf<Family>() == Role::kCollective) parent = Family::CommIn(arguments...);
    Join(*Nth<kNew>(arguments...), parent);
  }
};

// The same for a duplicate of its first argument.
template <size_t kNew>
struct Copies : Together<On<0>> {
  static void Count(Call call, auto... arguments) {
    Communicator::NoteOrigin(*Nth<kNew>(arguments...), call.key());
    JoinCopy(WordOf(*Nth<kNew>(arguments...)), Nth<0>(arguments...), Function::Comm_dup);
  }
};

struct CommFree {
  static int Run(Call call, auto bare, MPI_Comm* comm) {
    // A handler for these errors may not return.
    if (comm == nullptr || *comm == MPI_COMM_NULL || *comm == MPI_COMM_WORLD ||
        *comm == MPI_COMM_SELF)
      return bare(comm);
    const Communicator::Freeing freeing(*comm);
    Arrive(WordOf(*comm), call);
    Leave(WordOf(*comm));
    return bare(comm);
  }
};

struct SetName {
  static void Count(Call /*call*/, MPI_Comm comm, const char* /*name*/) {
    Communicator::Rename(comm);
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
