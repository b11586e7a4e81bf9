#pragma once

#include <sys/types.h>

#include <cstdint>

#include "core/system.h"

namespace ranktap::agent {

// Tells an out-of-memory kill from any other SIGKILL, by the count in the process's memory cgroup.
class OomWitness {
 public:
  explicit OomWitness(pid_t pid);

  // Whether the kernel has killed something in that cgroup since.
  bool SawKill() const { return Kills() > kills_before_; }

 private:
  uint64_t Kills() const;

  fs::path events_;
  uint64_t kills_before_ = 0;
};

}  // namespace ranktap::agent
