// What ranktap knows of the command lines of launchers: Open MPI's mpirun, MPICH's Hydra and
// Slurm's srun. forwarding.cc uses it to get the library to the ranks, and limits.cc to count
// them.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ranktap::cli {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

enum class Launcher : uint8_t {
  kUnknown,  // It may be no launcher at all.
  kOpenMpi,
  kHydra,
  kSrun,
  kOther,  // One whose flags we do not know, such as Flux's or that of Cray's PALS.
};

// By the file that the command's first word leads to, since `mpirun` may be either MPI's.
Launcher LauncherOf(const Words& command);

// The one program that the command starts on all ranks. Nothing if there is any doubt, such as a
// flag that is not known to leave the program, its folder and its environment alone.
std::optional<std::string> SoleProgramOf(Launcher launcher, const Words& command);

// How many ranks the command's flags ask for, in all its contexts; zero if they do not say.
int64_t RanksAskedFor(Launcher launcher, const Words& command);

// Where the launcher's own flags are, in every context of an MPMD line. Whatever might be the
// program, or its arguments, is left out.
std::vector<size_t> PlacesOfFlags(Launcher launcher, const Words& command);

absl::string_view WithoutDashes(absl::string_view flag);

}  // namespace ranktap::cli
