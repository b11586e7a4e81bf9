// Prints a tree of regions as text, for `ranktap report` and for the reports that a program asks of
// the region API.

#pragma once

#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/column.h"
#include "core/model/path.h"
#include "core/model/table.h"

namespace ranktap {

struct RegionView {
  // Each takes what a user typed, and returns what is wrong with it, or nothing.
  std::optional<std::string> SetColumns(std::string_view list);
  std::optional<std::string> SetOrder(std::string_view column_or_name);

  std::vector<Column> columns;  // Empty for the usual ones, and a table of any gauges.
  std::optional<Column> order = Column::Parse("time");  // The greatest first; or else by name.
  bool is_flat = false;                                 // Needs the rows of AddRowsByName.
  int depth = INT_MAX;
  // A region's children past this many, and those with less mean time, fold into one row.
  size_t top = SIZE_MAX;
  double threshold_ns = 0;
};

struct RegionTree {
  const Summary& rows;
  const Paths& paths;  // Their names must be valid UTF-8.
  uint64_t root;
  int ranks;
};

// Empty if nothing hangs from the root.
std::string RenderRegions(const RegionTree& tree, const std::string& title, const RegionView& view);

}  // namespace ranktap
