// The threads of a rank beside its main one: which of them share its work, and what those do at one
// moment. RankLooks has one.

#pragma once

#include <map>
#include <optional>

#include "client/agent/account/sightings.h"
#include "client/agent/account/thread_probe.h"

namespace ranktap::agent {

class Team {
 public:
  // `process` must outlive it.
  Team(ProbedProcess& process, pid_t main_thread) : process_(process), main_thread_(main_thread) {}

  // Whether any other thread is worth a look. If so, it has begun one at each.
  bool Begin(const ThreadFiles& main, absl::Time now);
  int armed() const { return armed_; }

  // What the main thread did at that moment.
  struct Main {
    bool is_in_mpi = false;
    bool is_busy = false;
    std::optional<Activity> activity;
  };
  // At least ThreadProbe::kWait later.
  void Finish(const Main& main, Sightings& seen);

 private:
  struct Thread {
    ThreadProbe probe;
    absl::Time found_at;
    uint64_t first_cpu_ns = 0;
    uint64_t cpu_ns = 0;
    bool is_active = false;  // It has lately used a core.
    bool is_known = false;   // Its stack has been seen.
    bool is_of_openmp = false;
    const Frame* entry = nullptr;
    Sightings::Worker seen;
    bool is_member = false;
    // In the look that is under way.
    bool is_running = false;
    bool is_armed = false;
  };

  void Survey(const ThreadFiles& main, absl::Time now);
  void ChooseMembers(absl::Time now);
  static void Know(Thread& thread, const Activity& activity);

  ProbedProcess& process_;
  const pid_t main_thread_;
  std::map<pid_t, Thread> threads_;
  absl::Time surveyed_at_ = absl::InfinitePast();
  uint64_t others_cpu_ns_ = 0;
  int cores_ = 1;
  int members_ = 0;
  int armed_ = 0;
  Sightings::Worker main_;  // Its looks outside MPI, and those that found it busy.
};

}  // namespace ranktap::agent
