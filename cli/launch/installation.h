// Finds the files that were installed with this command, such as the library and the agent.
// RankEnvironment, `ranktap env` and `ranktap doctor` take their paths from here.
#pragma once

#include "absl/status/statusor.h"
#include "core/os/system.h"

namespace ranktap::cli {

struct Installation {
  static Installation OfThisCommand() { return {InstalledPrefix()}; }

  fs::path command() const { return prefix / "bin/ranktap"; }
  fs::path agent() const { return prefix / "libexec/ranktap/ranktap-agent"; }
  fs::path python() const { return prefix / "lib/ranktap/python"; }
  fs::path task_epilog() const { return prefix / "libexec/ranktap/task-epilog"; }

  // A path to the library that LD_PRELOAD can hold, which may be by a link in the home. Fails if
  // the library does not load on this host.
  absl::StatusOr<fs::path> Preload(const fs::path& home) const;

  fs::path prefix;
};

}  // namespace ranktap::cli
