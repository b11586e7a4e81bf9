// What ranktap_reduce_over needs of whichever back end is in use.

#pragma once

#include <atomic>
#include <string_view>

namespace ranktap::mpi {

// Set from MPI_Init to MPI_Finalize. Takes a Fortran handle; false if that is no intracommunicator.
inline constinit std::atomic<bool (*)(int comm)> plant_tree;

// Whether RANKTAP_REDUCE says `way`.
bool ReduceIs(std::string_view way);

}  // namespace ranktap::mpi
