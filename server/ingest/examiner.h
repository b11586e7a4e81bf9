// Runs diagnosis on the jobs that commits have changed, on a thread of its own, so that no commit
// waits for it. The Committer owns it.
//
//   Batch: stores a job's data, and marks it --> Notice() --> Examiner's thread:
//                                                               reads the job, and runs the rules
//                                                               writes the result, clears the mark
//   a caller that needs the result --> CatchUp() <------------- sends the agents its commands
//
// The mark is in the store, so a collector also finds the jobs that another left unexamined.
#pragma once

#include <map>
#include <span>
#include <string>

#include "absl/synchronization/mutex.h"
#include "server/ingest/batch.h"
#include "server/ingest/connected_agents.h"
#include "server/ingest/worker.h"
#include "server/store/store.h"

namespace ranktap::ingest {

// The same examination inside the caller's transaction, for a job whose agents are not connected.
void ExamineAtOnce(store::Tables& tables, const std::string& job);

class Examiner {
 public:
  // A job with more ranks rests nine times as long as its examination took.
  static constexpr int kFewRanks = 1024;

  Examiner(store::Store& store, ConnectedAgents& agents)
      : store_(store), agents_(agents), worker_([this] { return Pass(); }) {}

  // After the commit that marked them.
  void Notice(std::span<const Batch::ChangedJob> jobs);
  // Returns once the jobs show all that it has noticed. Of a large job, only endings are awaited.
  void CatchUp();

 private:
  struct Need {
    bool is_urgent = false;   // CatchUp() waits for it.
    bool is_awaited = false;  // CatchUp() has been called since, so its job gets no rest.
  };
  using Needs = std::map<std::string, Need>;  // By job.

  Worker::Rest Pass();
  absl::Status NoticeAllMarked();
  std::vector<std::string> TakeDueJobs();
  absl::Status Examine(std::span<const std::string> jobs);

  store::Store& store_;
  ConnectedAgents& agents_;
  absl::Mutex mutex_;
  Needs waiting_ ABSL_GUARDED_BY(mutex_);
  Needs under_way_ ABSL_GUARDED_BY(mutex_);
  // Only its thread uses these two. They are by SteadyNow().
  std::map<std::string, absl::Time> rests_until_;
  absl::Time look_for_marks_at_ = absl::InfinitePast();
  Worker worker_;  // Last, since it starts at once.
};

}  // namespace ranktap::ingest
