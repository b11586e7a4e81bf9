// Writes many arrivals to the store in one transaction. The Committer makes a Batch for each group
// that it commits, and Import() uses one too.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "server/ingest/arrival.h"
#include "server/ingest/path_cap.h"
#include "server/store/steps.h"

namespace ranktap::ingest {

// It merges the arrivals' windows before it touches the stored ones. Whatever has been stored
// before changes nothing, so senders may repeat themselves.
class Batch {
 public:
  explicit Batch(store::Tables& tables) : tables_(tables) {}

  // Takes out of the arrival the windows that it does not count. A refusal changes nothing.
  absl::Status Add(Arrival& arrival);

  struct Outcome {
    std::vector<std::pair<std::string, v1::Command>> commands;  // For agents, by job.
    bool has_marked = false;                                    // A job for the Examiner.
    bool has_marked_ending = false;                             // One of which a rank has ended.
  };
  // Must be called last. It examines the jobs of up to `most_ranks`, and marks the others.
  Outcome Finish(int most_ranks = INT32_MAX, size_t running_jobs = 1);

 private:
  struct Changes {
    v1::Job job;
    bool needs_assessing = false;
    bool has_ending = false;
    bool has_death = false;
    bool has_standings = false;
    PathCap paths;
    std::map<int64_t, store::Slice> slices;  // By period.
    Summary samples;
  };

  static absl::Status Check(const Arrival& arrival, const v1::Job& job);
  bool Count(const v1::Window& window, Changes& changes);
  void StoreWindows(Changes& changes);

  store::Tables& tables_;
  std::map<std::string, Changes> jobs_;
};

}  // namespace ranktap::ingest
