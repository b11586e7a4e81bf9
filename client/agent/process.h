#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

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
  // How long its first thread has been ready to run without a core.
  uint64_t QueueNanoseconds() const;
  // Read and written, through any descriptor.
  uint64_t IoBytes() const;

  struct Status {
    uint64_t peak_resident_bytes;
    int threads;
    std::string cores;
  };
  Status ReadStatus() const;

  // Of its first thread.
  struct State {
    bool is_running = false;
    bool is_stopped = false;
    std::string system_call;  // Empty if it is in none, or that may not be read.
  };
  State ReadState() const;

 private:
  pid_t pid_;
  Descriptor pidfd_;
};

}  // namespace ranktap::agent
