// Finds the MPI libraries that a job on this node would load, and tries whether ranktap can count
// their calls. The probes of `ranktap doctor` use it.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/os/system.h"

namespace ranktap::cli {

// Those that a dynamically linked program loads when it starts, and that may be MPI.
// Fails if one is not found.
absl::StatusOr<std::vector<std::string>> MpiLibrariesOf(const fs::path& program);

// Those of the installations that the launcher, mpicc and LD_LIBRARY_PATH lead to. If there are
// none, the names under which the system may have one.
std::vector<std::string> MpiLibrariesNear(const std::string& launcher);

struct LoadedMpi {
  // Loads it for good, and so belongs in a process of its own. Fails if it is no MPI.
  static absl::StatusOr<LoadedMpi> From(const std::string& library);

  std::string file;
  std::string version;  // In its own words. Empty unless it can be counted.
  bool can_be_counted = false;
};

}  // namespace ranktap::cli
