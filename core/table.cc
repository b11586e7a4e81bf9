#include "core/table.h"

#include <algorithm>

namespace ranktap {
namespace {

uint64_t Combine(Metric metric, uint64_t left, uint64_t right) {
  return kMetrics[metric].is_peak ? std::max(left, right) : left + right;
}

}  // namespace

void Figures::Merge(const Figures& other) {
  for (Metric metric : kAllMetrics) values[metric] = Combine(metric, values[metric], other[metric]);
}

Figures Figures::Since(const Figures& earlier) const {
  Figures change = *this;
  for (Metric metric : kAllMetrics) {
    if (!kMetrics[metric].is_peak) change[metric] -= earlier[metric];
  }
  return change;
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
  for (Metric metric : kAllMetrics) {
    Spread& ours = values[metric];
    const Spread& theirs = other[metric];
    ours.total = Combine(metric, ours.total, theirs.total);
    if (theirs.min < ours.min || (theirs.min == ours.min && theirs.min_rank < ours.min_rank)) {
      ours.min = theirs.min;
      ours.min_rank = theirs.min_rank;
    }
    if (theirs.max > ours.max || (theirs.max == ours.max && theirs.max_rank < ours.max_rank)) {
      ours.max = theirs.max;
      ours.max_rank = theirs.max_rank;
    }
  }
}

}  // namespace ranktap
