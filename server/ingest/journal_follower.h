// Takes in journals: the files to which senders write the deliveries that no collector has
// acknowledged. The home's collector uses it, and so does ViewJournals(), which leaves them in
// place.
#pragma once

#include <map>
#include <optional>

#include "absl/synchronization/mutex.h"
#include "core/delivery/journal.h"
#include "server/ingest/committer.h"
#include "server/ingest/replay_pause.h"

namespace ranktap::ingest {

// Reads the journals in one folder, and follows those that still grow. Any thread may call it.
class JournalFollower {
 public:
  struct Options {
    std::string prefix;  // Of the names of the journals to take in.
    bool owns_them;      // If not, it changes nothing in the folder.
    // On NFS, what another host has just written can read as zeros for a while.
    absl::Duration patience_with_damage = absl::Seconds(30);
  };

  JournalFollower(fs::path folder, Committer& committer, Options options)
      : folder_(std::move(folder)), committer_(committer), options_(std::move(options)) {}

  // Commits whatever is new, and returns whether there was any.
  //
  // A journal that has long been read to its end is removed; if its writer still lives, it starts
  // another. A damaged one gives all that precedes the damage, and is set aside if the damage
  // stays.
  bool CatchUp();

  // Removes the journals of a job that has been deleted, also those that were set aside.
  void Forget(const std::string& job);

 private:
  struct Journal {
    JournalReader reader;
    DeliveryChecker sender;
    absl::Time grew_at;  // On SteadyNow()'s clock.
    ReplayPause pause;
    bool is_new = true;
    std::optional<absl::Time> damaged_at;  // When the reader was first stopped where it is now.
  };

  // Returns whether to go on with the journal from where its reader is.
  bool Judge(const fs::path& path, Journal& journal, const absl::Status& outcome) const;

  // Returns how many deliveries it committed.
  absl::StatusOr<int> Follow(const fs::path& path, Journal& journal);
  absl::Status Commit(std::vector<Arrival> arrivals, ReplayPause& pause);
  static absl::Status ReadSome(const fs::path& path, Journal& journal, absl::Time heard_at,
                               std::vector<Arrival>& arrivals);

  const fs::path folder_;
  Committer& committer_;
  const Options options_;
  absl::Mutex mutex_;
  std::map<fs::path, Journal> journals_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ranktap::ingest
