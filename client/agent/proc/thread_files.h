// What the kernel counts of one thread of another process, and the system call that it sleeps in.
// It is cheap enough to ask many times a second. The account's sources and looks use it.

#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>

#include "client/agent/proc/kernel_file.h"

namespace ranktap::agent {

// What has gone through read, write and their kin, on any descriptor.
struct IoCounts {
  static IoCounts In(const std::string& io_file);

  uint64_t bytes() const { return read_bytes + written_bytes; }

  uint64_t read_bytes = 0;
  uint64_t written_bytes = 0;
  uint64_t calls = 0;
  uint64_t stored_bytes = 0;  // Fetched from storage, or bound for it. It grows during a call too.
};

class ThreadFiles {
 public:
  ThreadFiles(pid_t process, pid_t thread);
  explicit ThreadFiles(const std::string& folder);

  struct Times {
    uint64_t on_core_ns = 0;
    uint64_t queued_ns = 0;
  };
  // Nothing if it is gone, or the kernel does not keep them.
  std::optional<Times> ReadTimes() const;
  IoCounts ReadIo() const { return IoCounts::In(io_.Read()); }

  struct Stat {
    char state = 'X';
    uint64_t kernel_ns = 0;  // In steps of 10 ms.
    int core = -1;           // On which it last ran.
  };
  Stat ReadStat() const;

  struct Call {
    enum class State : uint8_t { kGone, kRunning, kBlocked };

    State state = State::kGone;
    // Where the call may not be read, only this is known: no signal would wake it.
    bool awaits_storage = false;
    int number = -1;
    std::array<uint64_t, 2> arguments = {};
    uint64_t stack_pointer = 0;
    uint64_t program_counter = 0;
  };
  Call ReadCall() const;

 private:
  KernelFile schedstat_, io_, stat_, syscall_;
};

}  // namespace ranktap::agent
