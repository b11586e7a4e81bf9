// Keeps the times of a rank's threads: what each used of a core, how much of that was useful, and
// where threads stood idle. An AccountSource has one.

#pragma once

#include <map>
#include <vector>

#include "client/agent/account/sightings.h"
#include "client/agent/proc/process.h"
#include "core/model/figures.h"

namespace ranktap::agent {

class ThreadLedger {
 public:
  struct Times {
    double cpu_ns = 0;
    double useful_ns = 0;
  };

  // `process` must outlive it. `others_cpu_ns` is what all threads but the main one have used.
  ThreadLedger(const Process& process, pid_t main_thread, double others_cpu_ns);

  // The last three are since the last call.
  void Follow(double others_cpu_ns, double time_ns, double outside_mpi_ns, const Sightings& seen);

  void Fill(Figures& totals) const;
  // In the order in which they were found.
  const std::vector<Times>& workers() const { return workers_; }
  // Those that came and went between two readings, or found no room.
  const Times& unfollowed() const { return unfollowed_; }
  const Tally& idle_ns(int kind) const { return idle_ns_[kind]; }
  int most_working_threads() const { return most_working_threads_; }

 private:
  struct Thread {
    uint64_t cpu_ns = 0;
    double useful_share = 1;
    int number = -1;  // Its place among the workers, once it has worked.
  };

  void ReadThreads(double others_cpu_ns);

  const Process& process_;
  const pid_t main_thread_;
  std::map<pid_t, Thread> threads_;
  double others_cpu_ns_;
  std::vector<Times> workers_;
  Times unfollowed_;
  Sightings::Team recent_;
  Tally idle_ns_[2];
  double worker_ns_ = 0;
  int most_working_threads_ = 1;
};

}  // namespace ranktap::agent
