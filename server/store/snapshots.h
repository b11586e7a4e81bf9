// Reads what the store has of each of a job's ranks: its snapshot (its latest totals), its stacks
// and its node. It also looks up the paths that name a snapshot's rows. Queries, exports and
// diagnosis use it.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/model/table.h"
#include "core/wire/rank_list.h"
#include "server/store/store.h"

namespace ranktap::store {

// Visits the rows of some kinds in each rank's latest profile, in order of rank, with paths for
// them all. It holds only a few at a time, and lets other transactions in between, so `visit` may
// be slow.
absl::Status ForEachProfile(Store& store, const std::string& job, Paths& paths,
                            std::span<const v1::Kind> kinds,
                            absl::FunctionRef<absl::Status(const v1::Rank&, const Profile&)> visit,
                            const RankList& ranks = {});
// The same, as they are stored.
absl::Status ForEachSnapshot(Store& store, const std::string& job, Paths& paths,
                             absl::FunctionRef<absl::Status(v1::Snapshot&)> visit,
                             const RankList& ranks = {});

// The same for each node's answer to an inspection.
absl::Status ForEachAnswer(Store& store, const std::string& job, uint64_t inspection,
                           absl::FunctionRef<absl::Status(const v1::Stacks&)> visit);

absl::StatusOr<Paths> PathsOf(Store& store, const std::string& job);

// The path with this id, or an empty one.
const v1::Path& PathOf(const Paths& paths, uint64_t id);

// The id of the innermost epoch above a path, or zero for one of the whole run.
uint64_t EpochOf(const Paths& paths, uint64_t id);

// Whether the history has the rows of this path.
bool IsKeptOverTime(const Paths& paths, uint64_t id);

// A rank's point-to-point sends from all its sites or, by KIND_TARGETS, its one-sided calls.
std::map<int64_t, Figures> SentByPeer(const Profile& profile, const Paths& paths,
                                      uint64_t epoch = 0, v1::Kind kind = v1::KIND_PEERS);

// Which ranks share a node.
class Placement {
 public:
  static absl::StatusOr<Placement> Of(Store& store, const v1::Job& job);

  // Nodes are numbered from 0, in the order of their lowest ranks.
  const std::vector<std::string>& names() const { return names_; }
  // Unknown unless it is measured.
  std::optional<int> NodeOf(int64_t rank) const;
  std::optional<bool> ShareNode(int64_t rank, int64_t other) const;

 private:
  static constexpr int kUnknown = -1;

  std::vector<std::string> names_;
  std::vector<int> nodes_;  // By rank.
};

}  // namespace ranktap::store
