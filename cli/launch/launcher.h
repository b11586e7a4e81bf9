// What ranktap knows of the command lines of launchers: Open MPI's mpirun, MPICH's Hydra and
// Slurm's srun. environment.cc uses it to get the library to the ranks, and limits.cc to count
// them.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ranktap::cli {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

enum class Launcher : uint8_t { kUnknown, kOpenMpi, kHydra, kSrun };

// By the file that the command's first word leads to, since `mpirun` may be either MPI's.
Launcher LauncherOf(const Words& command);

// The one program that the command starts on all ranks. Nothing if there is any doubt, such as a
// flag that is not known to leave the program, its folder and its environment alone.
std::optional<std::string> SoleProgramOf(Launcher launcher, const Words& command);

// How many ranks the command's flags ask for, in all its contexts; zero if they do not say.
int64_t RanksAskedFor(Launcher launcher, const Words& command);

// The command, mended where its own flags would keep `ours` or `library` from the ranks. Open MPI
// needs none of this; see fork_agent.h.
Words WithForwarding(Launcher launcher, Words command, const Variables& ours,
                     const std::string& library);

}  // namespace ranktap::cli
