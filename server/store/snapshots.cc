#include "server/store/snapshots.h"

#include "absl/algorithm/container.h"
#include "core/os/status.h"
#include "core/wire/codec.h"
#include "server/store/rosters.h"

namespace ranktap::store {

absl::Status ForEachProfile(Store& store, const std::string& job, Paths& paths,
                            std::span<const v1::Kind> kinds,
                            absl::FunctionRef<absl::Status(const v1::Rank&, const Profile&)> visit,
                            const RankList& ranks) {
  const auto is_wanted = [&](uint64_t id) {
    return absl::c_linear_search(kinds, PathOf(paths, id).kind());
  };
  return ForEachSnapshot(
      store, job, paths,
      [&](const v1::Snapshot& snapshot) {
        return visit(snapshot.rank(), DecodeProfile(snapshot.rows(), is_wanted));
      },
      ranks);
}

absl::Status ForEachSnapshot(Store& store, const std::string& job, Paths& paths,
                             absl::FunctionRef<absl::Status(v1::Snapshot&)> visit,
                             const RankList& ranks) {
  std::vector<uint64_t> named;  // The last list that was checked. Most ranks have the same.
  const auto is_named = [&](const v1::Snapshot& snapshot) {
    const auto& ids = snapshot.rows().paths();
    if (std::equal(ids.data(), ids.data() + ids.size(), named.begin(), named.end())) return true;
    named.assign(ids.data(), ids.data() + ids.size());
    return absl::c_all_of(named, [&](uint64_t id) { return paths.contains(id); });
  };
  const v1::RankRange hull = HullOf(ranks);
  for (int next = hull.first(); next <= hull.last();) {
    std::vector<v1::Snapshot> snapshots;
    RETURN_IF_ERROR(store.Read([&](Tables& tables) {
      snapshots = tables.ListSnapshots(job, next, std::min(hull.last() - next, 31) + 1);
      if (!absl::c_all_of(snapshots, is_named)) paths = tables.GetPaths(job);
      return absl::OkStatus();
    }));
    if (snapshots.empty()) return absl::OkStatus();
    next = snapshots.back().rank().rank() + 1;
    for (v1::Snapshot& snapshot : snapshots) {
      if (Includes(ranks, snapshot.rank().rank())) RETURN_IF_ERROR(visit(snapshot));
    }
  }
  return absl::OkStatus();
}

absl::Status ForEachAnswer(Store& store, const std::string& job, uint64_t inspection,
                           absl::FunctionRef<absl::Status(const v1::Stacks&)> visit) {
  for (int64_t next = INT64_MIN;; ++next) {
    std::vector<v1::Stacks> answers;
    RETURN_IF_ERROR(store.Read([&](Tables& tables) {
      answers = tables.ListStacks(job, inspection, next, 8);
      return absl::OkStatus();
    }));
    for (const v1::Stacks& stacks : answers) RETURN_IF_ERROR(visit(stacks));
    next = answers.empty() ? INT64_MAX : static_cast<int64_t>(answers.back().node());
    if (next == INT64_MAX) return absl::OkStatus();
  }
}

absl::StatusOr<Paths> PathsOf(Store& store, const std::string& job) {
  return store.Read([&](Tables& tables) -> absl::StatusOr<Paths> { return tables.GetPaths(job); });
}

const v1::Path& PathOf(const Paths& paths, uint64_t id) {
  const auto entry = paths.find(id);
  return entry == paths.end() ? v1::Path::default_instance() : entry->second;
}

uint64_t EpochOf(const Paths& paths, uint64_t id) {
  do {
    id = PathOf(paths, id).parent();
  } while (id != 0 && PathOf(paths, id).kind() != v1::KIND_EPOCH);
  return id;
}

bool IsKeptOverTime(const Paths& paths, uint64_t id) {
  const v1::Path& path = PathOf(paths, id);
  return EpochOf(paths, id) == 0 &&
         (path.kind() == v1::KIND_REGION || path.kind() == v1::KIND_PROFILER ||
          path.kind() == v1::KIND_VALUE ||
          (path.kind() == v1::KIND_FUNCTION && path.parent() == 0));
}

std::map<int64_t, Figures> SentByPeer(const Profile& profile, const Paths& paths, uint64_t epoch,
                                      v1::Kind kind) {
  std::map<int64_t, Figures> peers;
  for (const auto& [key, figures] : profile.rows()) {
    if (PathOf(paths, key.path).kind() == kind && EpochOf(paths, key.path) == epoch)
      peers[key.index].Merge(figures);
  }
  return peers;
}

absl::StatusOr<Placement> Placement::Of(Store& store, const v1::Job& job) {
  return store.Read([&](Tables& tables) -> absl::StatusOr<Placement> {
    Placement placement;
    placement.nodes_.resize(job.ranks(), kUnknown);
    absl::flat_hash_map<std::string, int> numbers;
    ForEachBrief(tables, job, [&](const v1::Rank& first, int count) {
      const auto [node, is_new] = numbers.try_emplace(first.node(), numbers.size());
      if (is_new) placement.names_.push_back(first.node());
      for (int rank = first.rank(); rank < std::min(first.rank() + count, job.ranks()); ++rank)
        placement.nodes_[rank] = node->second;
    });
    return placement;
  });
}

std::optional<int> Placement::NodeOf(int64_t rank) const {
  const bool is_known = rank >= 0 && rank < std::ssize(nodes_) && nodes_[rank] != kUnknown;
  return is_known ? std::optional(nodes_[rank]) : std::nullopt;
}

std::optional<bool> Placement::ShareNode(int64_t rank, int64_t other) const {
  if (!NodeOf(rank) || !NodeOf(other)) return std::nullopt;
  return nodes_[rank] == nodes_[other];
}

}  // namespace ranktap::store
