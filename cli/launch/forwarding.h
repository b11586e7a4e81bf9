// Mends what would keep ranktap's library or variables from the ranks: a launcher's own flags, and
// Slurm's list of exported variables. RankEnvironment uses it. Open MPI needs none of this; see
// fork_agent.h.

#pragma once

#include <string>

#include "cli/launch/launcher.h"

namespace ranktap::cli {

// A value of LD_PRELOAD, with the library. It goes last, since a sanitizer's runtime and tools such
// as Darshan want to be in front; but first if MPI itself is preloaded, which would take its calls.
std::string PreloadWith(const std::string& preload, const std::string& library);

// Whether MPI comes before ranktap's library in a value of LD_PRELOAD.
bool PreloadsMpiFirst(const std::string& preload);

// A value of srun's --export, such that `ours` and the library pass too. Those of `ours` that are
// ranktap's own go by name, so they must be in srun's environment.
std::string ExportListWith(const std::string& list, const Variables& ours,
                           const std::string& library);

// The items of the --export among srun's flags. Empty if there is none.
Words ExportedBy(const Words& srun_command);

// The command, mended where its own flags would keep `ours` or `library` from the ranks.
Words WithForwarding(Launcher launcher, Words command, const Variables& ours,
                     const std::string& library);

}  // namespace ranktap::cli
