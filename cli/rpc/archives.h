// Gets a command a collector that has the jobs it was given, by name or as the paths of archives
// (jobs saved to files). `ranktap report`, `export`, `compare`, `import` and others use it.

#pragma once

#include <string>
#include <vector>

#include "cli/rpc/client.h"
#include "core/config/settings.h"
#include "core/os/system.h"

namespace ranktap::cli {

absl::StatusOr<v1::ImportJobResponse> ImportFile(const Client& client, const fs::path& path);

// Whether a user who names a job so means an archive's path.
bool IsArchive(const std::string& name);

// A collector that has all the jobs named, which it brings up to date and puts in `jobs`. If any is
// an archive, that collector is inside this process, and the home gains nothing.
absl::StatusOr<Client> ReachJobs(const Settings& settings, const std::vector<std::string>& names,
                                 std::vector<v1::Job>& jobs);

// The home's collector, for a command that changes what it keeps.
absl::StatusOr<Client> ReachHomeCollector(const Settings& settings);

}  // namespace ranktap::cli
