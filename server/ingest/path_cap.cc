#include "server/ingest/path_cap.h"

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "core/text/text.h"
#include "core/wire/codec.h"

namespace ranktap::ingest {
namespace {

void Join(Figures& into, const Figures& row) { into.Merge(row); }

// The rows are of the same ranks, which must not count twice. The extremes stay those of one name.
void Join(Spreads& into, const Spreads& row) {
  const uint64_t ranks = std::max(into.ranks, row.ranks);
  into.Merge(row);
  into.ranks = ranks;
}

// Returns whether any row was folded.
template <class Cells>
bool Fold(v1::Table& table, Table<Cells> (*decode)(const v1::Table&),
          absl::FunctionRef<uint64_t(uint64_t)> target_of) {
  if (std::ranges::all_of(table.paths(), [&](uint64_t id) { return target_of(id) == id; }))
    return false;
  Table<Cells> folded;
  for (const Table<Cells> all = decode(table); const auto& [key, cells] : all.rows()) {
    if (const uint64_t target = target_of(key.path)) Join(folded[{target, key.index}], cells);
  }
  table = Encode(folded);
  return true;
}

}  // namespace

void PathCap::Apply(store::Tables& tables, v1::Job& job, v1::Delivery& delivery) {
  google::protobuf::RepeatedPtrField<v1::Path> kept;
  for (v1::Path& path : *delivery.mutable_paths()) {
    if (std::optional<v1::Path> stored = Add(tables, job, std::move(path)))
      kept.Add(*std::move(stored));
  }
  delivery.mutable_paths()->Swap(&kept);
  if (!job.has_folded_paths()) return;

  const auto target_of = [&](uint64_t id) { return TargetOf(tables, job, id); };
  for (v1::Window& window : *delivery.mutable_windows()) {
    Fold(*window.mutable_rows(), DecodeSummary, target_of);
    Fold(*window.mutable_sites(), DecodeProfile, target_of);
  }
  for (v1::Snapshot& snapshot : *delivery.mutable_snapshots()) {
    if (Fold(*snapshot.mutable_rows(), DecodeProfile, target_of))
      snapshot.mutable_rank()->add_notices(
          absl::StrCat("Past ", FormatCount(most_paths_),
                       " names in the job, new regions, call sites and epochs are folded into "
                       "(other), and new values are left out."));
  }
}

std::optional<v1::Path> PathCap::Add(store::Tables& tables, v1::Job& job, v1::Path path) {
  if (!stored_) stored_ = tables.CountPaths(job.id());
  const uint64_t id = path.id();
  const bool is_full = *stored_ >= most_paths_;
  if (!is_full && added_.insert(id).second && tables.AddPath(job.id(), path)) ++*stored_;
  if (!is_full || tables.GetPath(job.id(), id)) return path;

  // What stands in for paths is stored past the cap: about one for each parent.
  const std::optional<Path> other = Decode(path).Folded(TargetOf(tables, job, path.parent()));
  const uint64_t target = targets_[id] = other ? other->id() : 0;
  if (target != id) {
    job.set_has_folded_paths(true);
    tables.PutFold(job.id(), id, target);
  }
  if (!other) return std::nullopt;
  path = Encode(*other);
  if (added_.insert(target).second) tables.AddPath(job.id(), path);
  return path;
}

uint64_t PathCap::TargetOf(store::Tables& tables, const v1::Job& job, uint64_t id) {
  const auto [known, is_new] = targets_.try_emplace(id, id);
  if (is_new && job.has_folded_paths()) known->second = tables.GetFold(job.id(), id).value_or(id);
  return known->second;
}

}  // namespace ranktap::ingest
