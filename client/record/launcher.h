// What a process can learn from its launcher (mpirun or srun, say) without talking to other ranks.
// Ranks use it to tell which job they belong to, and the `ranktap` command uses it too.

#pragma once

#include <cstdint>

namespace ranktap::record {

// The number that a launcher gave this process, or -1 if none started it.
int LauncherRank();

// The same on all ranks of a job, and on no other job's. Call it only just before MPI_Init: it may
// use the launcher's connection, which is the MPI library's from then on.
uint64_t JobKey();

// A key that no other process has.
uint64_t ProcessKey();

}  // namespace ranktap::record
