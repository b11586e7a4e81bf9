// The rows that a node's ranks have: their keys and positions, without their figures. RecordRoutes
// owns one and adds the rows. A RowSubset is those of one rank, or of one thread.

#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/path.h"
#include "core/model/table.h"

namespace ranktap::segment {

using Position = uint32_t;
inline constexpr Position kNowhere = UINT32_MAX;

// Is told of a row's path before the row appears, perhaps more than once. A path that has a source
// comes with its module.
using PathSink = std::function<void(Path, std::string_view module)>;

struct RowFacts {
  bool is_region() const { return tree != kNowhere; }

  bool is_headline = false;  // Windows carry it: a region, function or value of the whole run.
  bool is_site = false;      // A call site of the whole run, and not a poll's.
  // For a site in a script, a hash of its line, which may call several MPI functions. Else zero.
  uint32_t script_line = 0;
  // For a region, which tree of regions it is in, and its parent's row.
  Position tree = kNowhere;
  Position parent = kNowhere;
};

class RowIndex {
 public:
  using Row = Table<RowFacts>::Row;

  explicit RowIndex(PathSink path_sink) : path_sink_(std::move(path_sink)) {}

  // Returns the path's id.
  uint64_t Declare(uint64_t parent, PathKind kind, std::string_view name,
                   std::string_view module = {}, uint64_t offset = 0) const {
    Path path = {parent, kind, std::string(name), offset};
    const uint64_t id = path.id();
    path_sink_(std::move(path), module);
    return id;
  }

  // The row's position. The facts are taken only if it is new.
  Position Place(Key key, RowFacts facts = {}) {
    const size_t known = rows_.rows().size();
    const size_t position = rows_.Place(key);
    if (position == known) rows_.At(position) = facts;
    return static_cast<Position>(position);
  }

  const Row& operator[](Position row) const { return rows_.rows()[row]; }

 private:
  PathSink path_sink_;
  Table<RowFacts> rows_;
};

// Some of the index's rows, numbered from zero in the order in which they joined.
//
// A table from positions to numbers would be as long as the whole index, for each subset. So
// subsets share one and take turns: call Select() before Join() or NumberOf().
class RowSubset {
 public:
  explicit RowSubset(std::vector<Position>& shared_numbers) : numbers_(shared_numbers) {}

  void Select() const {
    for (Position number = 0; number < rows_.size(); ++number) numbers_[rows_[number]] = number;
  }

  void Join(Position row) {
    if (NumberOf(row) != kNowhere) return;
    if (row >= numbers_.size()) numbers_.resize(row + 1);
    numbers_[row] = static_cast<Position>(rows_.size());
    rows_.push_back(row);
  }

  // kNowhere if it has not joined.
  Position NumberOf(Position row) const {
    const Position number = row < numbers_.size() ? numbers_[row] : kNowhere;
    return number < rows_.size() && rows_[number] == row ? number : kNowhere;
  }

  std::span<const Position> rows() const { return rows_; }  // By number.
  void ShrinkToFit() { rows_.shrink_to_fit(); }

 private:
  std::vector<Position> rows_;
  std::vector<Position>& numbers_;
};

}  // namespace ranktap::segment
