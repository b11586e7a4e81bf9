// Runs diagnosis on large jobs, on a thread of its own, because their cost would hold up commits.
// The Committer owns it, and tells it when such a job has changed.
#pragma once

#include <cstdint>
#include <string>

#include "server/ingest/connected_agents.h"
#include "server/ingest/worker.h"
#include "server/store/store.h"

namespace ranktap::ingest {

// It rests nine times as long as it works.
class Examiner {
 public:
  // Smaller jobs are examined as they are committed.
  static constexpr int kFewRanks = 1024;

  Examiner(store::Store& store, ConnectedAgents& agents)
      : store_(store), agents_(agents), worker_([this] { return Pass(); }) {}

  // After a commit that marked a job.
  void Notice(bool has_ending) { worker_.Notify(has_ending); }
  // Returns once every rank's end that it has noticed shows in its job.
  void CatchUp() { worker_.CatchUp(); }

 private:
  Worker::Rest Pass();
  absl::Status ExamineMarked();
  absl::Status Examine(const std::string& id, int64_t changes);

  store::Store& store_;
  ConnectedAgents& agents_;
  Worker worker_;  // Last, since it starts at once.
};

}  // namespace ranktap::ingest
