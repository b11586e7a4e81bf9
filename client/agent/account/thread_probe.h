// Finds what one thread of a rank is doing at a moment, without stopping it. RankLooks has one for
// each thread that it follows.

#pragma once

#include <array>
#include <optional>
#include <string>

#include "client/agent/account/activity.h"
#include "client/agent/proc/process.h"
#include "client/agent/proc/thread_files.h"
#include "client/agent/stacks/perf_event.h"
#include "client/agent/stacks/unwinder.h"

namespace ranktap::agent {

// A process with its code, which its probes share.
class ProbedProcess : public Process {
 public:
  // `unwinder` must outlive it.
  ProbedProcess(pid_t pid, Unwinder& unwinder) : Process(pid), unwinder_(unwinder) {}

  Activity ActivityIn(const Capture& capture, pid_t thread);
  // It may load one at any time, so this looks again, ever more seldom.
  bool HasGpuRuntime(absl::Time now);

 private:
  Unwinder& unwinder_;
  absl::StatusOr<Mappings> mappings_;
  absl::Time mapped_at_ = absl::InfinitePast();
  bool has_gpu_runtime_ = false;
  uint64_t library_bytes_ = 0;
  absl::Time sought_gpu_at_ = absl::InfinitePast();
  absl::Duration between_seeks_ = absl::Milliseconds(250);
};

class ThreadProbe {
 public:
  // From Arm() to Collect().
  static constexpr absl::Duration kWait = absl::Microseconds(300);

  // `process` must outlive it.
  ThreadProbe(ProbedProcess& process, pid_t thread)
      : process_(process), thread_(thread), files_(process.pid(), thread) {}

  const ThreadFiles& files() const { return files_; }

  // For a thread that is blocked. Nothing if its memory may not be read.
  std::optional<Activity> ReadInPlace(const ThreadFiles::Call& call);

  // For one that runs: asks for a capture. False if there can be none, and obstacle() says why.
  bool Arm();
  // Gives back what Arm() has opened.
  void Close() { event_.reset(), is_spent_ = false; }
  const std::string& obstacle() const { return obstacle_; }

  struct Glimpse {
    bool is_in_kernel = false;
    // Absent in the kernel, unless samples may look there.
    std::optional<Activity> activity;
    std::optional<std::array<uint64_t, 2>> arguments;  // Of the system call that it is in.
  };
  // Nothing if it has had no core since Arm().
  std::optional<Glimpse> Collect();

 private:
  ProbedProcess& process_;
  const pid_t thread_;
  ThreadFiles files_;
  std::optional<PerfEvent> event_;
  bool is_spent_ = false;  // It has given its capture.
  absl::Duration counted_;
  std::string obstacle_;
};

}  // namespace ranktap::agent
