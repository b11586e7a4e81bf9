// Runs diagnosis on large jobs, on a thread of its own, because their cost would hold up commits.
// The Committer owns it, and tells it when such a job has changed.
#pragma once

#include <cstdint>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "server/ingest/connected_agents.h"
#include "server/store/store.h"

namespace ranktap::ingest {

// It rests nine times as long as it works.
class Examiner {
 public:
  // Smaller jobs are examined as they are committed.
  static constexpr int kFewRanks = 1024;

  Examiner(store::Store& store, ConnectedAgents& agents);
  ~Examiner();

  // After a commit that marked a job.
  void Notice(bool has_ending);
  // Returns once every rank's end that it has noticed shows in its job.
  void CatchUp();

 private:
  void Run();
  absl::Status ExamineMarked();
  absl::Status Examine(const std::string& id, int64_t changes);

  store::Store& store_;
  ConnectedAgents& agents_;
  absl::Mutex mutex_;
  bool has_work_ ABSL_GUARDED_BY(mutex_) = true;  // The last collector may have left some.
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  int64_t endings_ ABSL_GUARDED_BY(mutex_) = 1;
  int64_t endings_awaited_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t endings_examined_ ABSL_GUARDED_BY(mutex_) = 0;
  std::thread thread_;
};

}  // namespace ranktap::ingest
