#include "server/store/snapshots.h"

#include "absl/algorithm/container.h"
#include "core/codec.h"
#include "core/status.h"

namespace ranktap::store {

absl::Status ForEachProfile(
    Store& store, const std::string& job, Paths& paths,
    absl::FunctionRef<absl::Status(const v1::Rank&, const Profile&)> visit) {
  const auto is_named = [&](const v1::Snapshot& snapshot) {
    return absl::c_all_of(snapshot.rows().paths(), [&](uint64_t id) { return paths.contains(id); });
  };
  for (int next = 0;;) {
    std::vector<v1::Snapshot> snapshots;
    RETURN_IF_ERROR(store.Transact([&](Tables& tables) {
      snapshots = tables.ListSnapshots(job, next, 32);
      if (!absl::c_all_of(snapshots, is_named)) paths = tables.GetPaths(job);
      return absl::OkStatus();
    }));
    if (snapshots.empty()) return absl::OkStatus();
    for (const v1::Snapshot& snapshot : snapshots)
      RETURN_IF_ERROR(visit(snapshot.rank(), DecodeProfile(snapshot.rows())));
    next = snapshots.back().rank().rank() + 1;
  }
}

const v1::Path& PathOf(const Paths& paths, uint64_t id) {
  const auto entry = paths.find(id);
  return entry == paths.end() ? v1::Path::default_instance() : entry->second;
}

}  // namespace ranktap::store
