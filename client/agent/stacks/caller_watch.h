// Estimates by which paths of calls a measured rank comes to each of its sites. At random moments
// it looks which site the main thread is in, and asks for its stack; see segment/stack_copy.h. The
// Inspector owns one.

#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "client/agent/stacks/paced_loop.h"
#include "client/agent/stacks/stack_counts.h"
#include "client/agent/stacks/unwinder.h"
#include "client/segment/view.h"

namespace ranktap::agent {

// It works on a thread of its own, from the first Add() on. It must outlive that thread, and so
// must the ranks' segments; so none is ever destroyed.
class CallerWatch {
 public:
  explicit CallerWatch(Unwinder& unwinder);

  void Add(int rank, pid_t pid, const segment::View& view);
  // Each site's exact time is shared out among its paths, by how often each was seen. See
  // StackCounts::Encode().
  void Encode(v1::Stacks& stacks);

 private:
  struct Rank {
    pid_t pid;
    segment::View view;
    // Under the mutex. By the offset of a Call, how often each path led there.
    std::map<segment::Offset, absl::flat_hash_map<const Stack*, uint64_t>> seen;
    std::set<const char*> caveats;
    // The thread's own.
    absl::StatusOr<Mappings> mappings;
    absl::Time mapped_at = absl::InfinitePast();
    segment::Offset asked = 0;  // The Call of the latest request.
    uint64_t looks = 0;         // That have found it in that call.
  };

  absl::Duration Round();
  void LookAt(Rank& rank);
  void Collect(Rank& rank, const segment::StackCopy& copy);

  Unwinder& unwinder_;
  absl::Mutex mutex_;
  std::map<int, Rank> ranks_ ABSL_GUARDED_BY(mutex_);
  absl::node_hash_set<Stack> paths_ ABSL_GUARDED_BY(mutex_);
  std::map<int, Rank>::iterator next_ ABSL_GUARDED_BY(mutex_) = ranks_.end();
  PacedLoop loop_;
};

}  // namespace ranktap::agent
