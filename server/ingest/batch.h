#pragma once

#include <map>
#include <string>
#include <utility>

#include "core/window.h"
#include "server/ingest/arrival.h"
#include "server/store/tables.h"

namespace ranktap::ingest {

// Writes many arrivals in one transaction, merging their windows before it touches the stored ones.
// Whatever has been stored before changes nothing, so senders may repeat themselves.
class Batch {
 public:
  explicit Batch(store::Tables& tables) : tables_(tables) {}

  // Takes out of the arrival the windows that it does not count.
  void Add(Arrival& arrival);
  // Must be called last. Returns what the jobs' agents should be told, by job.
  using Commands = std::vector<std::pair<std::string, v1::Command>>;
  Commands Finish();

 private:
  struct Changes {
    v1::Job job;
    bool needs_assessing = false;
    std::map<int64_t, Window> windows;  // By period.
    Summary samples;
  };

  Changes& ChangesOf(const Arrival& arrival);
  bool Count(const v1::Window& window, Changes& changes);
  void StoreWindows(const v1::Job& job, std::map<int64_t, Window> windows);

  store::Tables& tables_;
  std::map<std::string, Changes> jobs_;
};

}  // namespace ranktap::ingest
