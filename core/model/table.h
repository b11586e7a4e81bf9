// The one table of figures. The region API, agents, the collector and the commands all use it: a
// Profile holds one rank's rows, and a Summary their spread over ranks.

#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <vector>

#include "core/model/figures.h"
#include "core/model/hash.h"

namespace ranktap {

struct Key {
  auto operator<=>(const Key&) const = default;

  uint64_t path = 0;
  int64_t index = 0;  // A peer or a bucket, where the path's kind has one.
};

// Rows of Figures or of Spreads. A row keeps its position for good.
template <class Cells>
class Table {
 public:
  struct Row {
    Key key;
    Cells cells;
  };

  // The position of `key`, which is added as a row of zeros if it is new.
  size_t Place(Key key) {
    if (2 * rows_.size() >= slots_.size()) Grow();
    uint32_t& slot = slots_[SlotOf(key)];
    if (slot == kFree) {
      rows_.push_back({key, {}});
      slot = static_cast<uint32_t>(rows_.size() - 1);
    }
    return slot;
  }

  Cells& operator[](Key key) { return At(Place(key)); }
  Cells& At(size_t position) { return rows_[position].cells; }

  // Null if there is no such row.
  const Cells* Find(Key key) const {
    const uint32_t slot = rows_.empty() ? kFree : slots_[SlotOf(key)];
    return slot == kFree ? nullptr : &rows_[slot].cells;
  }

  void Merge(const Table& other) {
    for (const Row& row : other.rows_) (*this)[row.key].Merge(row.cells);
  }

  const std::vector<Row>& rows() const { return rows_; }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;

  // Where the key is, or else would be.
  size_t SlotOf(Key key) const {
    for (size_t slot = Mix(key.path, key.index);; ++slot) {
      slot &= slots_.size() - 1;
      if (slots_[slot] == kFree || rows_[slots_[slot]].key == key) return slot;
    }
  }

  void Grow() {
    slots_ = std::vector<uint32_t>(std::max<size_t>(8, 2 * slots_.size()), kFree);
    for (uint32_t row = 0; row < rows_.size(); ++row) slots_[SlotOf(rows_[row].key)] = row;
  }

  std::vector<Row> rows_;
  // The rows' positions, by hash. Ranks link this and so cannot have Abseil's map, and the standard
  // one allocates for each row.
  std::vector<uint32_t> slots_;
};

using Profile = Table<Figures>;
using Summary = Table<Spreads>;

}  // namespace ranktap
