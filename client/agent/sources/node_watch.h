// Watches what a node does to its ranks: other processes on their cores, a limit on CPU time, want
// of memory, and the clock. The Node owns one, and each rank's NodeSource reads it.

#pragma once

#include <deque>
#include <map>
#include <string>

#include "absl/synchronization/mutex.h"
#include "client/agent/proc/process.h"
#include "client/agent/proc/thread_files.h"
#include "client/agent/stacks/paced_loop.h"
#include "core/model/figures.h"
#include "core/os/system.h"

namespace ranktap::agent {

// Some kernels sleep to read a clock, so it works on a thread of its own and is never destroyed.
class NodeWatch {
 public:
  // `root` stands for "/", for tests.
  explicit NodeWatch(fs::path root = "/");

  // Returns the rank's place here.
  size_t Add(pid_t pid);
  bool Start() { return loop_.Start(); }
  // What its thread does twice a second.
  void Read(absl::Time now);

  // Since the first reading after Add().
  Figures TotalsOf(size_t place);

 private:
  struct Rank {
    Process process;
    ThreadFiles first_thread;
    // The files that count its waits, and what each last said.
    fs::path throttling, pressure;
    std::map<Metric, uint64_t> counts;
    uint64_t cpu_ns = 0;
    double megahertz = 0;
    uint64_t readings = 0;
    std::vector<int> cores;
    Figures change;  // In the reading that is under way.
  };

  void ReadCounts(const std::vector<Rank*>& ranks);
  void ReadOthersLoad(const std::vector<Rank*>& ranks, double elapsed_ns);
  void ReadClocks(const std::vector<Rank*>& ranks, double elapsed_ns);

  const fs::path root_;
  absl::Mutex mutex_;
  std::deque<Rank> ranks_ ABSL_GUARDED_BY(mutex_);  // Each is then the thread's own.
  std::vector<Figures> totals_ ABSL_GUARDED_BY(mutex_);

  // The thread's own.
  absl::Time read_at_ = absl::InfiniteFuture();
  std::map<int, uint64_t> busy_ns_;  // By core.
  size_t next_clock_ = 0;
  PacedLoop loop_;
};

}  // namespace ranktap::agent
