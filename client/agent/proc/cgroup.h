// A process's memory cgroup, of either version. ProcessSource asks it for the memory limit, and a
// Rank asks whether the kernel has killed a process for lack of memory.

#pragma once

#include <sys/types.h>

#include <cstdint>

#include "core/os/system.h"

namespace ranktap::agent {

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

  fs::path folder_;
  bool is_version_1_ = false;
  uint64_t kills_before_ = 0;
};

}  // namespace ranktap::agent
