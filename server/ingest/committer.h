// The one thread that writes to the store what the Ingest service and the JournalFollower take in.
// Whatever arrives while it commits one group makes up the next. Each Services owns one.
//
//   Ingest service -- Submit() --.
//                                +--> next group --> Committer's thread -- one Batch --> Store
//   JournalFollower - Commit() --'                     |
//                                                      | after the commit, in this order:
//                                Observer         <----+ the arrivals that were taken
//                                ConnectedAgents  <----+ confirmed windows
//                                Examiner         <----+ notice of the jobs that changed
//                                each submitter   <----' its status
#pragma once

#include <functional>
#include <span>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/ingest/arrival.h"
#include "server/ingest/block_renewer.h"
#include "server/ingest/connected_agents.h"
#include "server/ingest/examiner.h"
#include "server/store/store.h"

namespace ranktap::ingest {

class Committer {
 public:
  // Told of each group once it is committed and before it is acknowledged, less the arrivals that
  // were refused and the windows that were not counted.
  using Observer = std::function<void(std::span<const Arrival>)>;
  using Done = std::function<void(const absl::Status&)>;

  // What a commit means for agents goes to `agents`.
  Committer(
      store::Store& store, ConnectedAgents& agents, Observer observer = [](auto /*arrivals*/) {});
  // Commits what has been submitted.
  ~Committer();

  // Waits while the next group is full. `done` and the observer run on the committer's thread.
  void Submit(Arrival arrival, Done done);
  // Waits for the outcome. After a refusal, the later arrivals are left out.
  absl::Status Commit(std::vector<Arrival> arrivals);

  Examiner& examiner() { return examiner_; }
  BlockRenewer& renewer() { return renewer_; }
  // With the fields on commits.
  v1::CollectorHealth health();

 private:
  struct Submission {
    std::vector<Arrival> arrivals;
    Done done;
    absl::Status status;
  };
  using Group = std::vector<Submission>;

  void Enqueue(Submission submission);
  Group AwaitGroup(absl::Duration rest);
  void CommitGroup(Group& group);
  void Count(const absl::Status& status, size_t deliveries, absl::Duration time);

  store::Store& store_;
  ConnectedAgents& agents_;
  const Observer observer_;
  Examiner examiner_;
  BlockRenewer renewer_{store_};
  absl::Mutex mutex_;
  Group next_ ABSL_GUARDED_BY(mutex_);
  size_t next_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  v1::CollectorHealth health_ ABSL_GUARDED_BY(mutex_);
  std::thread thread_;
};

}  // namespace ranktap::ingest
