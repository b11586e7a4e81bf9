// Looks at a node's ranks at random moments, for their accounts. The Inspector owns one, and each
// rank's AccountSource takes from it what it has seen.

#pragma once

#include <memory>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "client/agent/account/rank_looks.h"
#include "client/agent/stacks/paced_loop.h"

namespace ranktap::agent {

// It works on a thread of its own, so it is never destroyed.
class AccountWatch {
 public:
  // One rank, which is looked at for as long as its caller holds this.
  class Watched {
   public:
    Watched(pid_t pid, pid_t main_thread, std::optional<segment::View> view, Unwinder& unwinder)
        : looks_(pid, main_thread, view, unwinder) {}

    // What has been seen since the last call. It never waits for a look.
    Sightings Take();

   private:
    friend class AccountWatch;

    void Publish();

    RankLooks looks_;  // The thread's own.
    absl::Mutex mutex_;
    Sightings seen_ ABSL_GUARDED_BY(mutex_);
  };

  // `unwinder` must outlive it.
  explicit AccountWatch(Unwinder& unwinder);

  // See RankLooks.
  std::shared_ptr<Watched> Add(pid_t pid, pid_t main_thread, std::optional<segment::View> view);

 private:
  absl::Duration Round();

  Unwinder& unwinder_;
  absl::Mutex mutex_;
  std::vector<std::weak_ptr<Watched>> ranks_ ABSL_GUARDED_BY(mutex_);
  size_t next_ = 0;  // The thread's own.
  PacedLoop loop_;
};

}  // namespace ranktap::agent
