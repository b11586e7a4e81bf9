// Looks at the first thread of each observed rank, again and again, to estimate its time in MPI and
// to notice when it stays in one place. The Inspector owns one.

#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/synchronization/mutex.h"
#include "client/agent/stacks/look_taker.h"
#include "client/agent/stacks/look_tally.h"
#include "client/agent/stacks/paced_loop.h"
#include "client/agent/stacks/stack_counts.h"

namespace ranktap::agent {

// It works on a thread of its own, from the first Add() on. It must outlive that thread, so it is
// never destroyed. Unlike the Sampler, it goes by the clock and not by CPU time.
class Looker {
 public:
  explicit Looker(Unwinder& unwinder);

  // See LookTaker.
  void Add(int rank, pid_t pid, bool expects_mpi);
  // What was seen of it stays.
  void Drop(int rank);

  struct Report {
    Seen seen;
    std::string obstacle;
    std::string mpi_library;
  };
  Report ReportOn(int rank);
  // The time in MPI, by call path. See StackCounts::Encode().
  void Encode(v1::Stacks& stacks);

 private:
  struct Rank {
    pid_t pid = 0;
    bool expects_mpi = false;
    bool is_dropped = false;
    LookTally tally;
    std::string obstacle;
    std::string mpi_library;
  };

  struct Watch {
    LookTaker taker;
    absl::Time counted_until;
  };

  absl::Duration LookAtNext();
  void FollowRanks();
  void Count(int rank, Watch& watch, Look look, absl::Time now, bool was_absent);

  Unwinder& unwinder_;
  absl::Mutex mutex_;
  std::map<int, Rank> ranks_ ABSL_GUARDED_BY(mutex_);
  StackCounts callers_ ABSL_GUARDED_BY(mutex_);

  // The thread's own.
  std::map<int, Watch> watches_;
  int last_rank_ = 0;
  absl::Time paused_at_ = absl::InfiniteFuture();
  absl::Time returned_at_ = absl::InfinitePast();
  PacedLoop loop_;
};

}  // namespace ranktap::agent
