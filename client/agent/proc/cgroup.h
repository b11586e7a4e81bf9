// A process's cgroups, of either version. Sources ask them for limits and pressure, and a Rank
// asks whether the kernel has killed a process for lack of memory.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "core/os/system.h"

namespace ranktap::agent {

// The folder of the process's cgroup for "cpu" or "memory". `root` stands for "/", for tests.
struct Cgroup {
  static Cgroup Of(pid_t pid, const std::string& controller, const fs::path& root = "/");

  // Its own, and then those that it is inside.
  std::vector<fs::path> folders;
  bool is_version_1 = false;
};

class MemoryCgroup {
 public:
  struct Limit {
    uint64_t bytes;
    uint64_t pool;  // A hash of what the limit is set on.
  };

  explicit MemoryCgroup(pid_t pid);

  // Whether the kernel has killed something in it since, which tells that from any other SIGKILL.
  bool SawKill() const { return Kills() > kills_before_; }
  // The tightest of its own, its ancestors' and the node's.
  Limit TightestLimit() const;

 private:
  uint64_t Kills() const;

  Cgroup cgroup_;
  uint64_t kills_before_ = 0;
};

}  // namespace ranktap::agent
