#pragma once

#include <map>

#include "absl/synchronization/mutex.h"
#include "core/delivery/journal.h"
#include "server/ingest/committer.h"

namespace ranktap::ingest {

// Takes in the journals in a folder, and follows those that still grow. For any thread.
class Follower {
 public:
  struct Options {
    std::string prefix;  // Of the names of the journals to take in.
    bool owns_them;      // If not, it changes nothing in the folder.
  };

  Follower(fs::path folder, Committer& committer, Options options)
      : folder_(std::move(folder)), committer_(committer), options_(std::move(options)) {}

  // Commits whatever is new, and returns whether there was any.
  //
  // A journal that has long been read to its end is removed; if its writer still lives, it starts
  // another. A damaged one gives all that precedes the damage, and is then set aside.
  bool CatchUp();

 private:
  struct Journal {
    JournalReader reader;
    Sender sender;
    absl::Time grew_at;  // On SteadyNow()'s clock.
    bool is_new = true;
  };

  // Returns how many deliveries it committed.
  absl::StatusOr<int> Follow(const fs::path& path, Journal& journal);
  static absl::Status ReadSome(const fs::path& path, Journal& journal, absl::Time heard_at,
                               std::vector<Arrival>& arrivals);

  const fs::path folder_;
  Committer& committer_;
  const Options options_;
  absl::Mutex mutex_;
  std::map<fs::path, Journal> journals_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ranktap::ingest
