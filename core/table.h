// The one table of figures, and its merge.
//
// The merge is associative and commutative, so ranks into a node, nodes up the tree, late arrivals
// and periods into coarser ones give the same result in any order. Sums of doubles may differ in
// their last bits.

#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/hash.h"
#include "core/metrics.h"

namespace ranktap {

inline double NumberIn(uint64_t word, Metric metric) {
  return kMetrics[metric].is_real() ? std::bit_cast<double>(word) : static_cast<double>(word);
}

// Two values of a metric, by its rule.
uint64_t Combine(Metric metric, uint64_t left, uint64_t right);

// One rank's value of every metric.
struct Figures {
  uint64_t& operator[](Metric metric) { return values[metric]; }
  uint64_t operator[](Metric metric) const { return values[metric]; }
  bool operator==(const Figures&) const = default;

  // For any metric, real or not.
  double Number(Metric metric) const { return NumberIn(values[metric], metric); }
  void SetNumber(Metric metric, double number);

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
    const auto [entry, added] = positions_.try_emplace(key, rows_.size());
    if (added) rows_.push_back({key, {}});
    return entry->second;
  }

  Cells& operator[](Key key) { return At(Place(key)); }
  Cells& At(size_t position) { return rows_[position].cells; }

  // Null if there is no such row.
  const Cells* Find(Key key) const {
    const auto entry = positions_.find(key);
    return entry == positions_.end() ? nullptr : &rows_[entry->second].cells;
  }

  void Merge(const Table& other) {
    for (const Row& row : other.rows_) (*this)[row.key].Merge(row.cells);
  }

  const std::vector<Row>& rows() const { return rows_; }

 private:
  struct KeyHash {
    size_t operator()(Key key) const noexcept { return Mix(key.path, key.index); }
  };

  std::vector<Row> rows_;
  std::unordered_map<Key, size_t, KeyHash> positions_;
};

using Profile = Table<Figures>;
using Summary = Table<Spreads>;

}  // namespace ranktap
