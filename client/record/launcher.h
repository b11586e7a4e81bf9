// What a process can learn from its launcher (mpirun or srun, say) without talking to other ranks.
// Ranks use it to tell which job they belong to, and the `ranktap` command uses it too.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace ranktap::record {

// Zero if the process is gone.
pid_t ParentOf(pid_t pid);

// The number that a launcher gave this process, or -1 if none started it.
int LauncherRank();

// The same on all ranks of a job, and on no other job's. Call it only just before MPI_Init: it may
// use the launcher's connection, which is the MPI library's from then on.
uint64_t JobKey();

// A process with no MPI that is one of several, under torchrun or srun.
struct Task {
  int rank;
  int ranks;
  uint64_t job_key;
};
std::optional<Task> ThisTask();

// A key that no other process has.
uint64_t ProcessKey();

}  // namespace ranktap::record
