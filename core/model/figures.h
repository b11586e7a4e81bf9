// The cells of a table's row (see table.h). Figures are one rank's values, and Spreads are the
// total and the extremes over several ranks. Both are sparse: a metric that is zero takes no room.
//
// Merging is associative and commutative, so ranks into a node, nodes up the tree, late arrivals
// and periods into coarser ones give the same result in any order. Sums of doubles may differ in
// their last bits.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "core/model/metrics.h"

namespace ranktap {

// A value is kept as a 64-bit word, which for a real metric holds the bits of a double.
inline double NumberIn(uint64_t word, Metric metric) {
  return IsReal(metric) ? std::bit_cast<double>(word) : static_cast<double>(word);
}

inline uint64_t WordOf(double number, Metric metric) {
  if (IsReal(metric)) return number == 0 ? 0 : std::bit_cast<uint64_t>(number);
  return number > 0 ? static_cast<uint64_t>(std::min(number, 1e19)) : 0;
}

// Two values of a metric, by its rule.
inline uint64_t Combine(Metric metric, uint64_t left, uint64_t right) {
  const Rule rule = RuleOf(metric);
  if (rule == Rule::kSum) return left + right;
  if (left == 0 || right == 0) return left | right;
  if (rule == Rule::kPeak) return std::max(left, right);
  if (rule == Rule::kLeast) return std::min(left, right);
  return std::bit_cast<uint64_t>(std::bit_cast<double>(left) + std::bit_cast<double>(right));
}

template <class Value>
struct MetricValue {
  bool operator==(const MetricValue&) const = default;

  Metric metric;
  Value value;
};

class Figures {
 public:
  Figures() = default;
  Figures(std::initializer_list<MetricValue<uint64_t>> cells) {
    for (const auto& [metric, word] : cells) Set(metric, word);
  }

  bool operator==(const Figures&) const = default;

  uint64_t operator[](Metric metric) const {
    for (const MetricValue<uint64_t>& cell : cells_) {
      if (cell.metric == metric) return cell.value;
    }
    return 0;
  }
  // For any metric, real or not.
  double Number(Metric metric) const { return NumberIn((*this)[metric], metric); }
  // Those that are not zero, by metric.
  std::span<const MetricValue<uint64_t>> cells() const { return cells_; }

  void Set(Metric metric, uint64_t word);
  void SetNumber(Metric metric, double number) { Set(metric, WordOf(number, metric)); }
  // By the metric's rule.
  void Add(Metric metric, uint64_t word);
  // Keeps its memory, to be filled again.
  void Clear() { cells_.clear(); }

  void Merge(const Figures& other);
  // Takes the other's counts and peaks wherever they are greater.
  void AdvanceTo(const Figures& other);
  // What was added since `earlier`, which must not be ahead in any count. Extremes and levels stay
  // as they are.
  Figures Since(const Figures& earlier) const;
  // The same, in place.
  void Subtract(const Figures& earlier);

 private:
  std::vector<MetricValue<uint64_t>> cells_;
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

// Takes in the same metric of other ranks.
void MergeSpread(Metric metric, const Spread& from, Spread& into);

class Spreads {
 public:
  static Spreads Of(int32_t rank, const Figures& figures);

  bool operator==(const Spreads&) const = default;

  Spread operator[](Metric metric) const {
    for (const MetricValue<Spread>& cell : cells_) {
      if (cell.metric == metric) return cell.value;
    }
    return {.min_rank = lowest_rank, .max_rank = lowest_rank};
  }
  // Those that are not zero on every rank, by metric.
  std::span<const MetricValue<Spread>> cells() const { return cells_; }
  Figures Totals() const;

  void Set(Metric metric, const Spread& spread);
  // Makes every metric zero, and keeps the memory.
  void Clear() { cells_.clear(); }

  void Merge(const Spreads& other);
  // As Merge(Of(rank, figures)).
  void Add(int32_t rank, const Figures& figures);

  uint64_t ranks = 0;       // How many were merged; a rank counts once for each period.
  int32_t lowest_rank = 0;  // It holds the extremes of a metric that is zero on all of them.

 private:
  template <class Value, class SpreadOf>
  void MergeCells(uint64_t other_ranks, int32_t other_lowest,
                  std::span<const MetricValue<Value>> others, SpreadOf spread_of);

  std::vector<MetricValue<Spread>> cells_;
};

}  // namespace ranktap
