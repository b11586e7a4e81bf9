// Merges data from all ranks over MPI. It is the back end's `combine`, which the region API calls
// to reduce a profiler over a communicator.

#pragma once

#include "client/mpi/backend.h"
#include "client/mpi/backend/library.h"

namespace ranktap::mpi::RANKTAP_MPI {

// Merges every rank's part up a binomial tree, and hands the whole back down. The messages go by a
// private communicator, so the program cannot meet them. False if `comm` is no intracommunicator.
bool Combine(MPI_Comm comm, Combiner& combiner);

}  // namespace ranktap::mpi::RANKTAP_MPI
