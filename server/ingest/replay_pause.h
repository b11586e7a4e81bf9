// A journal that is read late brings a hang together with the deaths that ended it, and those would
// hide the hang. So the JournalFollower and Import() pause before the first death, and have the job
// examined. This tells them when.
#pragma once

#include <algorithm>
#include <utility>

#include "ranktap/v1/ingest.pb.h"

namespace ranktap::ingest {

// For one journal.
class ReplayPause {
 public:
  // Call it with each delivery in turn.
  bool IsDueBefore(const v1::Delivery& delivery) {
    const bool tells_of_death = std::ranges::any_of(delivery.snapshots(), [](const auto& snapshot) {
      return snapshot.rank().state() == v1::Rank::DIED;
    });
    if (tells_of_death && !std::exchange(has_seen_death_, true)) return has_standings_;
    for (const v1::Heartbeat& heartbeat : delivery.heartbeats())
      has_standings_ = !heartbeat.standings().empty();
    return false;
  }

 private:
  bool has_standings_ = false;
  bool has_seen_death_ = false;
};

}  // namespace ranktap::ingest
