// The rows that all of a rank's threads add to: their keys and positions, without their figures. A
// Reader owns one, and its ThreadReaders add rows to it.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/model/path.h"
#include "core/model/table.h"

namespace ranktap::segment {

// Is told of a row's path before the row appears, perhaps more than once. A path that has a source
// comes with its module.
using PathSink = std::function<void(Path, std::string_view module)>;

struct RowIndex {
  uint64_t Declare(uint64_t parent, PathKind kind, std::string_view name,
                   std::string_view module = {}, uint64_t offset = 0) const {
    Path path = {parent, kind, std::string(name), offset};
    const uint64_t id = path.id();
    path_sink(std::move(path), module);
    return id;
  }

  // The row's position. Windows carry the headline rows.
  uint32_t Place(Key key, bool is_headline = false) {
    const size_t known = keys.rows().size();
    const auto position = static_cast<uint32_t>(keys.Place(key));
    if (is_headline && position == known) headline_rows.push_back(position);
    return position;
  }

  PathSink path_sink;
  // Set when the program itself asks. Then the rows are only this profiler's regions, as if it were
  // the default one, whose name is empty; and their extremes are those since its last reset.
  std::optional<std::string> sole_profiler;

  Table<std::monostate> keys;
  std::vector<uint32_t> headline_rows;
  std::set<uint32_t> site_rows;  // Of the whole run, less those of polls.
};

}  // namespace ranktap::segment
