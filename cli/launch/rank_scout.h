// Looks out for ranks of a run that the library does not measure, and has them observed from
// outside: a static program, an unknown MPI, tasks without MPI, or a hang before MPI_Init. The
// helper process of `ranktap run` (helper.h) starts it.

#pragma once

#include <atomic>
#include <map>

#include "absl/synchronization/notification.h"
#include "cli/launch/observers.h"
#include "cli/launch/run.h"
#include "core/config/settings.h"

namespace ranktap::cli {

// It works on a thread of its own, for which nobody waits; hence it is never destroyed. For a job
// that comes through MPI_Init in good time, it only reads /proc.
class RankScout {
 public:
  static RankScout& Start(Run run, const Settings& settings, pid_t command);

  // Returns whether it has started any agent.
  bool Stop();

 private:
  struct Settled {
    pid_t top;
    bool is_observed;
  };

  struct Watched {
    absl::Time since;  // When it was first seen, or last seen to wait in Slurm's queue.
    absl::Time next_look = absl::InfinitePast();
    bool is_queued = false;
  };

  RankScout(Run run, const Settings& settings, pid_t command);

  void Look();
  void LookAt(const LocalLaunch& launch);
  void LookAtLauncher(pid_t launcher, Watched& watched);
  void LookAtCommand();
  void ReviewObserved();
  // For how long the library gets to measure this rank.
  absl::Duration PatienceFor(const agent::FoundLaunch& launch,
                             const agent::FoundLaunch::Rank& rank) const;
  absl::Duration AgeOf(pid_t pid);
  // Empty if the collector does not answer.
  std::optional<std::vector<v1::Job>> Jobs();
  Observers ObserversFor(const LocalLaunch& launch);
  void Explain(const agent::FoundLaunch& launch, const agent::FoundLaunch::Rank& rank);
  void Tell(const std::string& why);

  const Run run_;
  const pid_t command_;
  const absl::Duration patience_;
  absl::Notification stopping_;
  std::atomic<bool> has_observed_ = false;

  // The thread's own.
  absl::StatusOr<Client> client_;
  std::map<pid_t, absl::Time> first_seen_;
  // Ranks that are measured or observed, by launch and number, with the process that stands for
  // each.
  std::map<std::pair<uint64_t, int>, Settled> settled_;
  std::map<pid_t, Watched> launchers_;
  uint64_t salt_;
  // Whether a rank here can never be measured, so that those of other nodes need not be waited for.
  bool has_unmeasurable_ = false;
  size_t measured_jobs_ = 0;
  bool has_told_ = false;
};

}  // namespace ranktap::cli
