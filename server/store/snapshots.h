#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/table.h"
#include "server/store/store.h"

namespace ranktap::store {

// Visits each rank's latest profile, in order of rank, with paths for all its rows. It holds only a
// few at a time, and lets other transactions in between, so `visit` may be slow.
absl::Status ForEachProfile(Store& store, const std::string& job, Paths& paths,
                            absl::FunctionRef<absl::Status(const v1::Rank&, const Profile&)> visit);
// The same with only the rows of some kinds.
absl::Status ForEachProfile(Store& store, const std::string& job, Paths& paths,
                            std::span<const v1::Kind> kinds,
                            absl::FunctionRef<absl::Status(const v1::Rank&, const Profile&)> visit);
// The same, as they are stored.
absl::Status ForEachSnapshot(Store& store, const std::string& job, Paths& paths,
                             absl::FunctionRef<absl::Status(v1::Snapshot&)> visit);

// The same for each node's answer to an inspection.
absl::Status ForEachAnswer(Store& store, const std::string& job, uint64_t inspection,
                           absl::FunctionRef<absl::Status(const v1::Stacks&)> visit);

// The path with this id, or an empty one.
const v1::Path& PathOf(const Paths& paths, uint64_t id);

// The id of the innermost epoch above a path, or zero for one of the whole run.
uint64_t EpochOf(const Paths& paths, uint64_t id);

// A rank's point-to-point sends from all its sites.
std::map<int64_t, Figures> SentByPeer(const Profile& profile, const Paths& paths,
                                      uint64_t epoch = 0);

// Which ranks share a node.
class Placement {
 public:
  static absl::StatusOr<Placement> Of(Store& store, const v1::Job& job);

  // Unknown unless both are measured.
  std::optional<bool> ShareNode(int64_t rank, int64_t other) const;

 private:
  absl::flat_hash_map<int64_t, size_t> nodes_;  // A number for each node, by rank.
};

}  // namespace ranktap::store
