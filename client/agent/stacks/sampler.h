// Samples where ranks spend their CPU time, for any number of inspections at once. The Inspector
// owns one.

#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>

#include "absl/synchronization/mutex.h"
#include "client/agent/proc/process.h"
#include "client/agent/proc/thread_files.h"
#include "client/agent/stacks/perf_event.h"
#include "client/agent/stacks/sample_rate.h"
#include "client/agent/stacks/stack_counts.h"
#include "client/agent/stacks/target.h"
#include "client/agent/stacks/unwinder.h"

namespace ranktap::agent {

// A Sampler has a thread, and ranks have perf events, only while an inspection is under way. It
// must outlive that thread, so it is never destroyed.
class Sampler {
 public:
  explicit Sampler(Unwinder& unwinder) : unwinder_(unwinder) {}

  // Begins the inspection with this id, or adds a rank to it.
  void Add(uint64_t inspection, const Target& target);
  // See StackCounts::Encode().
  void Encode(uint64_t inspection, v1::Stacks& stacks);
  void End(uint64_t inspection);
  // From now on, it aims to take at most this share of a core.
  void LimitTo(double share) { most_share_ = share; }

 private:
  struct Sample {
    absl::Time began;
    std::map<int, pid_t> ranks;
    StackCounts counts;
  };

  struct Thread {
    std::optional<PerfEvent> event;
    // As of the last survey while it has no event, or of its last sample if it runs Python.
    uint64_t cpu_ns = 0;
    // Python's frames must be read when the capture is taken, so each is asked for by itself.
    bool runs_python = false;
    std::optional<ScriptStack> script;  // As of the capture that is awaited.
    // For one whose time in the kernel gives no samples.
    std::optional<ThreadFiles> files;
    uint64_t kernel_ns = 0;
  };

  struct Rank {
    Process process;
    absl::StatusOr<Mappings> mappings;
    bool has_new_code = false;
    std::map<pid_t, Thread> threads;
  };

  void Run();
  // False if there is nothing left to do.
  bool FollowSamples();
  void Survey(int number, Rank& rank);
  void CountKernel(int rank, Thread& thread);
  void Drain(int number, Rank& rank);
  void Count(int rank, const Stack& stack, const char* caveat, absl::Duration time = {});

  Unwinder& unwinder_;
  std::atomic<double> most_share_ = SampleRate::kUsualShare;
  absl::Mutex mutex_;
  std::map<uint64_t, Sample> samples_ ABSL_GUARDED_BY(mutex_);
  bool is_running_ ABSL_GUARDED_BY(mutex_) = false;
  bool has_changed_ ABSL_GUARDED_BY(mutex_) = false;

  // The thread's own.
  std::map<int, Rank> ranks_;
  SampleRate rate_;
  absl::Duration interval_;
  size_t open_events_ = 0;
};

}  // namespace ranktap::agent
