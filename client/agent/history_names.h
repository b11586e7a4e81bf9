// The paths that a node's ranks have, and the row under which each goes in the node's windows. The
// Node owns one, and RowChanges looks each rank's rows up there.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "core/model/path.h"

namespace ranktap::agent {

// A window cannot be split, so its rows are capped, and names past the cap fold into "(other)".
// Snapshots, and so the totals, keep them all.
class HistoryNames {
 public:
  static constexpr size_t kMostRows = 32'768;

  explicit HistoryNames(size_t most_rows = kMostRows) : rows_left_(most_rows) {}

  // Until then, nothing is folded.
  bool is_full() const { return rows_left_ == 0; }
  bool Knows(uint64_t path) const { return rows_.contains(path); }
  // For a new path, whose parent it knows. Returns a path that it has made up for it, if any.
  std::optional<Path> Add(const Path& path);
  // Zero if windows leave it out.
  uint64_t RowOf(uint64_t path) const;

 private:
  size_t rows_left_;
  absl::flat_hash_map<uint64_t, uint64_t> rows_;
};

}  // namespace ranktap::agent
