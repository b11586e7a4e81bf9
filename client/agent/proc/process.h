// What the kernel tells of a process that is not our child. The agent uses it to follow ranks and
// their launchers, and to read the threads whose stacks it takes.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "client/agent/proc/kernel_file.h"
#include "core/os/descriptor.h"

namespace ranktap::agent {

struct Environment {
  // As getenv.
  const char* operator()(const char* name) const {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : found->second.c_str();
  }
  // Empty if it is not set.
  std::string Get(const char* name) const { return (*this)(name) == nullptr ? "" : (*this)(name); }

  absl::flat_hash_map<std::string, std::string> variables;
};

class Process {
 public:
  explicit Process(pid_t pid);

  pid_t pid() const { return pid_; }
  // Readable once the process has exited. Negative before Linux 5.3: ask HasExited() often.
  int exit_descriptor() const { return *pidfd_; }

  bool HasExited() const;
  // As from wait(). Before Linux 6.15 it is known only until the parent has waited.
  std::optional<int> ExitStatus() const;

  // Zeros once it is gone.
  struct Family {
    pid_t parent = 0;
    pid_t group = 0;
  };
  Family ReadFamily() const;
  // Those that it started, and that have yet to exit.
  std::vector<pid_t> Children() const;
  // The name by which `ps` lists it.
  std::string Name() const;
  std::vector<std::string> Arguments() const;
  // As it was when its program started. Empty if it may not be read.
  Environment ReadEnvironment() const;
  // Whether its first thread runs, or is ready to. It is cheap, and false if that is hidden.
  bool IsRunning() const;
  // The kernel's function in which its first thread sleeps.
  std::string WaitChannel() const;
  // By a signal, and not by a debugger.
  bool IsStopped() const;

  // Zero once the process is gone.
  uint64_t CpuNanoseconds() const;
  // How long its first thread has been ready to run without a core.
  uint64_t QueueNanoseconds() const;
  // Read and written, through any descriptor: by all its threads, or by one.
  uint64_t IoBytes() const;
  uint64_t IoBytesOf(pid_t thread) const;

  struct Range {
    uint64_t begin, end;
  };
  // The addresses at which files of shared libraries are mapped.
  std::vector<Range> LibraryRanges() const;

  struct Status {
    uint64_t peak_resident_bytes;
    int threads;
    std::string cores;
    uint64_t library_bytes;  // Of code, outside the program's own file.
  };
  Status ReadStatus() const;

  // Their ids, its first thread's first. Empty once it is gone.
  std::vector<pid_t> Threads() const;
  uint64_t CpuNanosecondsOf(pid_t thread) const;
  // Those on which any of its threads may run, in order.
  std::vector<int> Cores() const;

  struct State {
    bool operator==(const State&) const = default;

    bool is_alive = false;
    bool is_running = false;
    bool is_stopped = false;
    bool is_hidden = false;  // The rest may not be read.
    // For a thread that is not running.
    std::string system_call;
    uint64_t stack_pointer = 0;
    uint64_t program_counter = 0;
    // Whether it sleeps until another process writes, reads, connects or unlocks, or might.
    bool may_await_process = false;
  };
  State ReadState(pid_t thread) const;
  // Whether it might be waiting for another process, given its first thread's state.
  bool MayAwaitProcess(const State& state) const;

  // Its memory from `address`, as far as that is mapped. Disturbs nothing.
  absl::StatusOr<std::string> ReadMemory(uint64_t address, size_t most) const;

 private:
  pid_t pid_;
  Descriptor pidfd_;
  std::optional<clockid_t> cpu_clock_;
  KernelFile schedstat_, status_, syscall_;
};

}  // namespace ranktap::agent
