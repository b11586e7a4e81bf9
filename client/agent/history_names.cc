#include "client/agent/history_names.h"

namespace ranktap::agent {

std::optional<Path> HistoryNames::Add(const Path& path) {
  const bool is_in_windows =
      path.parent == 0
          ? path.is_root() || path.kind == PathKind::kFunction || path.kind == PathKind::kValue
          : path.kind == PathKind::kRegion && RowOf(path.parent) != 0;
  if (!is_in_windows || rows_left_ > 0) {
    rows_[path.id()] = is_in_windows ? path.id() : 0;
    rows_left_ -= is_in_windows ? 1 : 0;
    return std::nullopt;
  }
  std::optional<Path> folded = path.Folded(RowOf(path.parent));
  const uint64_t row = rows_[path.id()] = folded ? folded->id() : 0;
  return row != 0 && rows_.try_emplace(row, row).second ? folded : std::nullopt;
}

uint64_t HistoryNames::RowOf(uint64_t path) const {
  const auto found = rows_.find(path);
  return found == rows_.end() ? 0 : found->second;
}

}  // namespace ranktap::agent
