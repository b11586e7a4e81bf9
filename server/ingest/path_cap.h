// Limits how many paths (the names of regions, call sites and other rows) the store keeps for a
// job. A Batch has a PathCap for each job, for one transaction.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ranktap/v1/ingest.pb.h"
#include "server/store/tables.h"

namespace ranktap::ingest {

// Paths past the cap fold into "(other)", and their rows with them. So a job with too many names
// loses detail, but is still stored.
class PathCap {
 public:
  static constexpr int64_t kMostPaths = 1'000'000;

  explicit PathCap(int64_t most_paths = kMostPaths) : most_paths_(most_paths) {}

  // Stores the delivery's paths, and rewrites it to name only stored ones.
  void Apply(store::Tables& tables, v1::Job& job, v1::Delivery& delivery);

 private:
  // Returns the path that was stored for it, if any.
  std::optional<v1::Path> Add(store::Tables& tables, v1::Job& job, v1::Path path);
  // Zero if its rows are left out.
  uint64_t TargetOf(store::Tables& tables, const v1::Job& job, uint64_t id);

  int64_t most_paths_;
  std::optional<int64_t> stored_;
  // What this transaction has met already.
  absl::flat_hash_set<uint64_t> added_;
  absl::flat_hash_map<uint64_t, uint64_t> targets_;
};

}  // namespace ranktap::ingest
