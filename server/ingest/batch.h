// Writes many arrivals to the store in one transaction. The Committer makes a Batch for each group
// that it commits, and Import() uses one too.
#pragma once

#include <map>
#include <string>
#include <vector>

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

  struct ChangedJob {
    std::string id;
    int ranks;
    bool has_ending;  // Of a rank, or of its command.
  };
  // Writes what it still holds, and starts afresh. Returns the jobs that it has marked for the
  // Examiner.
  std::vector<ChangedJob> Finish();

 private:
  struct Changes {
    v1::Job job;
    bool has_news = false;  // Of the job or a rank, which takes back a job that was moved away.
    bool has_ending = false;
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
