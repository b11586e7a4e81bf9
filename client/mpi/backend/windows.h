// What the one-sided families (one_sided.h) know of windows: which world rank each target is.

#pragma once

#include <cstdint>

#include "client/mpi/backend/library.h"

namespace ranktap::mpi::RANKTAP_MPI {

// For one that has just been made on `comm`, and one that is about to be freed.
void MeetWindow(MPI_Win window, MPI_Comm comm);
void ForgetWindow(MPI_Win window);

// After a call on that target has succeeded. -1 for a process of another world.
int32_t WorldRankOfTarget(MPI_Win window, int target);

}  // namespace ranktap::mpi::RANKTAP_MPI
