// The one table of figures, and its merge. The region API, agents, the collector and the commands
// all use it: a Profile holds one rank's rows, and a Summary their spread over ranks.
//
// The merge is associative and commutative, so ranks into a node, nodes up the tree, late arrivals
// and periods into coarser ones give the same result in any order. Sums of doubles may differ in
// their last bits.

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <vector>

#include "core/model/hash.h"
#include "core/model/metrics.h"

namespace ranktap {

inline double NumberIn(uint64_t word, Metric metric) {
  return kMetrics[metric].is_real() ? std::bit_cast<double>(word) : static_cast<double>(word);
}

inline uint64_t WordOf(double number, Metric metric) {
  if (kMetrics[metric].is_real()) return number == 0 ? 0 : std::bit_cast<uint64_t>(number);
  return number > 0 ? static_cast<uint64_t>(std::min(number, 1e19)) : 0;
}

// Two values of a metric, by its rule.
inline uint64_t Combine(Metric metric, uint64_t left, uint64_t right) {
  if (kMetrics[metric].rule == Rule::kSum) return left + right;
  if (left == 0 || right == 0) return left | right;
  if (kMetrics[metric].rule == Rule::kPeak) return std::max(left, right);
  if (kMetrics[metric].rule == Rule::kLeast) return std::min(left, right);
  return std::bit_cast<uint64_t>(NumberIn(left, metric) + NumberIn(right, metric));
}

// One rank's value of every metric.
struct Figures {
  uint64_t& operator[](Metric metric) { return values[metric]; }
  uint64_t operator[](Metric metric) const { return values[metric]; }
  bool operator==(const Figures&) const = default;

  // For any metric, real or not.
  double Number(Metric metric) const { return NumberIn(values[metric], metric); }
  void SetNumber(Metric metric, double number) { values[metric] = WordOf(number, metric); }

  void Add(Metric metric, uint64_t word) { values[metric] = Combine(metric, values[metric], word); }

  void Merge(const Figures& other);
  // What was added since `earlier`, which must not be ahead in any count. Extremes and levels stay
  // as they are.
  Figures Since(const Figures& earlier) const;

  std::array<uint64_t, kMetricCount> values{};
};

// One metric over several ranks. Ties go to the lowest rank, and a NaN is the greatest double.
struct Spread {
  bool operator==(const Spread&) const = default;

  uint64_t total = 0;
  uint64_t min = 0;
  uint64_t max = 0;
  int32_t min_rank = 0;
  int32_t max_rank = 0;
};

// Every metric over several ranks.
struct Spreads {
  static Spreads Of(int32_t rank, const Figures& figures);

  Spread& operator[](Metric metric) { return values[metric]; }
  const Spread& operator[](Metric metric) const { return values[metric]; }
  bool operator==(const Spreads&) const = default;

  void Merge(const Spreads& other);
  // As Merge(Of(rank, figures)).
  void Add(int32_t rank, const Figures& figures);

  uint64_t ranks = 0;  // How many were merged; a rank counts once for each period.
  std::array<Spread, kMetricCount> values{};
};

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
