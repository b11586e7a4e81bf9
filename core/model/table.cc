#include "core/model/table.h"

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

// Unrolled in its flattened callers, so that each metric's rule is known when it is compiled.
void ForEachMetric(auto visit) {
#pragma GCC unroll 64
  for (size_t i = 0; i < kMetricCount; ++i) visit(static_cast<Metric>(i));
}

void MergeSpread(Metric metric, const Spread& from, Spread& into) {
  into.total = Combine(metric, into.total, from.total);
  if (std::pair(Ordinal(metric, from.min), from.min_rank) <
      std::pair(Ordinal(metric, into.min), into.min_rank)) {
    into.min = from.min;
    into.min_rank = from.min_rank;
  }
  if (std::pair(Ordinal(metric, into.max), from.max_rank) <
      std::pair(Ordinal(metric, from.max), into.max_rank)) {
    into.max = from.max;
    into.max_rank = from.max_rank;
  }
}

}  // namespace

[[gnu::flatten]] void Figures::Merge(const Figures& other) {
  ForEachMetric([&](Metric metric) { Add(metric, other[metric]); });
}

[[gnu::flatten]] Figures Figures::Since(const Figures& earlier) const {
  Figures change = *this;
  ForEachMetric([&](Metric metric) {
    if (kMetrics[metric].rule == Rule::kSum) change[metric] -= earlier[metric];
    if (kMetrics[metric].rule == Rule::kReal)
      change.SetNumber(
          metric, values[metric] == earlier[metric] ? 0 : Number(metric) - earlier.Number(metric));
  });
  return change;
}

Spreads Spreads::Of(int32_t rank, const Figures& figures) {
  Spreads spreads{.ranks = 1};
  for (Metric metric : kAllMetrics) {
    spreads[metric] = {figures[metric], figures[metric], figures[metric], rank, rank};
  }
  return spreads;
}

[[gnu::flatten]] void Spreads::Merge(const Spreads& other) {
  if (other.ranks == 0) return;
  if (ranks == 0) {
    *this = other;
    return;
  }
  ranks += other.ranks;
  ForEachMetric([&](Metric metric) { MergeSpread(metric, other[metric], values[metric]); });
}

[[gnu::flatten]] void Spreads::Add(int32_t rank, const Figures& figures) {
  if (ranks++ == 0) {
    *this = Of(rank, figures);
    return;
  }
  ForEachMetric([&](Metric metric) {
    const uint64_t value = figures[metric];
    // Most metrics are zero on all ranks, and ranks come in order.
    const Spread& spread = values[metric];
    if ((value | spread.min | spread.max) == 0 && rank >= spread.min_rank) return;
    MergeSpread(metric, {value, value, value, rank, rank}, values[metric]);
  });
}

}  // namespace ranktap
