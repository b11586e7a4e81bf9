#pragma once

#include <functional>
#include <span>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/ingest/arrival.h"
#include "server/ingest/hub.h"
#include "server/store/store.h"

namespace ranktap::ingest {

// The one writer: commits together whatever has arrived while it was committing the last lot.
class Committer {
 public:
  // Told of each lot once it is committed and before it is acknowledged, less the windows that were
  // not counted.
  using Observer = std::function<void(std::span<const Arrival>)>;
  using Done = std::function<void(const absl::Status&)>;

  // What a commit means for agents goes to `hub`.
  Committer(
      store::Store& store, Hub& hub, Observer observer = [](auto /*arrivals*/) {});
  // Commits what has been submitted.
  ~Committer();

  // `done` and the observer run on the committer's thread.
  void Submit(Arrival arrival, Done done);
  // Waits for the outcome. The arrivals are committed all or none.
  absl::Status Commit(std::vector<Arrival> arrivals);

 private:
  struct Lot {
    std::vector<Arrival> arrivals;
    std::vector<Done> waiting;
  };

  void Enqueue(std::span<Arrival> arrivals, Done done);
  Lot AwaitLot();
  void CommitLot(Lot lot);

  store::Store& store_;
  Hub& hub_;
  const Observer observer_;
  absl::Mutex mutex_;
  Lot next_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace ranktap::ingest
