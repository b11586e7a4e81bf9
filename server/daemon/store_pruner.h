// Keeps the store within `--keep`, by calling store::Prune() from time to time. The home's
// collector (collector.cc) starts it, and reports what it did as part of its health.
#pragma once

#include <deque>
#include <string>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "core/config/settings.h"
#include "server/store/store.h"

namespace ranktap {

// Once started, it goes on until the process exits.
class StorePruner {
 public:
  StorePruner(store::Store& store, const Keep& keep) : store_(store), keep_(keep) {}

  void Start();
  // Sets the store's size and the notices.
  void Describe(v1::CollectorHealth& health);

 private:
  void Prune();
  void Tell(const std::string& notice);

  store::Store& store_;
  const Keep keep_;
  absl::Time up_since_ = absl::Now();
  bool was_over_ = false;
  absl::Mutex mutex_;
  uint64_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::deque<std::string> notices_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ranktap
