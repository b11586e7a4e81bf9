#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "core/descriptor.h"

namespace ranktap::agent {

// What the kernel tells of a process that is not our child.
class Process {
 public:
  explicit Process(pid_t pid);

  pid_t pid() const { return pid_; }
  // Readable once the process has exited. Negative before Linux 5.3: ask HasExited() often.
  int exit_descriptor() const { return *pidfd_; }

  bool HasExited() const;
  // As from wait(). Before Linux 6.15 it is known only until the parent has waited.
  std::optional<int> ExitStatus() const;

  // Zero once the process is gone.
  uint64_t CpuNanoseconds() const;
  uint64_t PeakResidentBytes() const;

 private:
  pid_t pid_;
  Descriptor pidfd_;
};

}  // namespace ranktap::agent
