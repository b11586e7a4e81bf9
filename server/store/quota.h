// Keeps a store within its limits of age and size, by removing old jobs or coarsening their
// history. The collector's StorePruner calls it.

#pragma once

#include <string>
#include <vector>

#include "core/config/settings.h"
#include "server/store/store.h"

namespace ranktap::store {

// A job with this label is neither coarsened nor removed.
inline constexpr char kPinned[] = "pinned";

struct Pruning {
  struct Job {
    std::string id;
    std::string name;
  };

  std::vector<Job> too_old;    // Removed for their age.
  std::vector<Job> coarsened;  // Their older history lost its finer steps.
  std::vector<Job> removed;    // For room, the oldest first.
  uint64_t bytes = 0;          // What the store holds now. It may still be too much.
};

// Over `keep.bytes`, it makes room down to nine tenths of that. Each job takes a transaction of its
// own, so `done` holds what was done even after a failure. Pinned jobs, those that run or have been
// lost for under a day, and the newest one stay. So do all that seem lost, until their agents have
// had ten minutes from `up_since` to catch up.
absl::Status Prune(Store& store, const Keep& keep, absl::Time up_since, absl::Time now,
                   Pruning& done);

}  // namespace ranktap::store
