#include "core/table.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ranktap {
namespace {

// Words in the order of their numbers.
uint64_t Ordinal(Metric metric, uint64_t word) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if (!kMetrics[metric].is_real()) return word;
  if (std::isnan(NumberIn(word, metric))) return UINT64_MAX;
  return (word & kSign) != 0 ? ~word : word | kSign;
}

}  // namespace

uint64_t Combine(Metric metric, uint64_t left, uint64_t right) {
  if (left == 0 || right == 0) return left | right;
  switch (kMetrics[metric].rule) {
    case Rule::kSum:
      return left + right;
    case Rule::kPeak:
      return std::max(left, right);
    case Rule::kLeast:
      return std::min(left, right);
    default:
      return std::bit_cast<uint64_t>(NumberIn(left, metric) + NumberIn(right, metric));
  }
}

void Figures::SetNumber(Metric metric, double number) {
  if (kMetrics[metric].is_real()) {
    values[metric] = number == 0 ? 0 : std::bit_cast<uint64_t>(number);
  } else {
    values[metric] = number > 0 ? static_cast<uint64_t>(std::min(number, 1e19)) : 0;
  }
}

void Figures::Merge(const Figures& other) {
  for (Metric metric : kAllMetrics) values[metric] = Combine(metric, values[metric], other[metric]);
}

Figures Figures::Since(const Figures& earlier) const {
  Figures change = *this;
  for (Metric metric : kAllMetrics) {
    if (kMetrics[metric].rule == Rule::kSum) change[metric] -= earlier[metric];
    if (kMetrics[metric].rule == Rule::kReal)
      change.SetNumber(
          metric, values[metric] == earlier[metric] ? 0 : Number(metric) - earlier.Number(metric));
  }
  return change;
}

void Spread::Merge(Metric metric, const Spread& other) {
  // Most metrics of most rows are zero.
  if ((total | min | max | other.total | other.min | other.max) == 0) {
    min_rank = std::min(min_rank, other.min_rank);
    max_rank = std::min(max_rank, other.max_rank);
    return;
  }
  total = Combine(metric, total, other.total);
  if (std::pair(Ordinal(metric, other.min), other.min_rank) <
      std::pair(Ordinal(metric, min), min_rank)) {
    min = other.min;
    min_rank = other.min_rank;
  }
  if (std::pair(Ordinal(metric, max), other.max_rank) <
      std::pair(Ordinal(metric, other.max), max_rank)) {
    max = other.max;
    max_rank = other.max_rank;
  }
}

Spreads Spreads::Of(int32_t rank, const Figures& figures) {
  Spreads spreads{.ranks = 1};
  for (Metric metric : kAllMetrics) {
    spreads[metric] = {figures[metric], figures[metric], figures[metric], rank, rank};
  }
  return spreads;
}

void Spreads::Merge(const Spreads& other) {
  if (other.ranks == 0) return;
  if (ranks == 0) {
    *this = other;
    return;
  }
  ranks += other.ranks;
  for (Metric metric : kAllMetrics) values[metric].Merge(metric, other[metric]);
}

}  // namespace ranktap
