#include "core/model/figures.h"

#include <cmath>
#include <utility>

namespace ranktap {
namespace {

bool IsZero(uint64_t word) { return word == 0; }
bool IsZero(const Spread& spread) { return (spread.total | spread.min | spread.max) == 0; }

// Gives a metric the value that `update` makes of its present one.
template <class Value>
void Update(std::vector<MetricValue<Value>>& cells, Metric metric, auto update) {
  constexpr size_t kUsualCells = 8;
  // From the back, since most callers go through the metrics in order.
  size_t place = cells.size();
  while (place > 0 && cells[place - 1].metric > metric) --place;
  if (place > 0 && cells[place - 1].metric == metric) {
    Value& value = cells[place - 1].value;
    if (IsZero(value = update(value))) cells.erase(cells.begin() + (place - 1));
  } else if (const Value value = update(Value()); !IsZero(value)) {
    if (cells.empty()) cells.reserve(kUsualCells);
    // Field by field: insert() would copy a cell just written, which stalls the processor.
    cells.emplace_back();
    for (size_t last = cells.size() - 1; last > place; --last) {
      cells[last].metric = cells[last - 1].metric;
      cells[last].value = cells[last - 1].value;
    }
    cells[place].metric = metric;
    cells[place].value = value;
  }
}

// Words in the order of their numbers.
uint64_t Ordinal(bool is_real, uint64_t word) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if (!is_real) return word;
  if (std::isnan(std::bit_cast<double>(word))) return UINT64_MAX;
  return (word & kSign) != 0 ? ~word : word | kSign;
}

Spread OnOneRank(int32_t rank, uint64_t word) { return {word, word, word, rank, rank}; }

}  // namespace

void MergeSpread(Metric metric, const Spread& from, Spread& into) {
  const bool is_real = IsReal(metric);
  into.total = Combine(metric, into.total, from.total);
  if (std::pair(Ordinal(is_real, from.min), from.min_rank) <
      std::pair(Ordinal(is_real, into.min), into.min_rank)) {
    into.min = from.min;
    into.min_rank = from.min_rank;
  }
  if (std::pair(Ordinal(is_real, into.max), from.max_rank) <
      std::pair(Ordinal(is_real, from.max), into.max_rank)) {
    into.max = from.max;
    into.max_rank = from.max_rank;
  }
}

[[gnu::flatten]] void Figures::Set(Metric metric, uint64_t word) {
  Update(cells_, metric, [&](uint64_t /*old*/) { return word; });
}

[[gnu::flatten]] void Figures::Add(Metric metric, uint64_t word) {
  if (word != 0) Update(cells_, metric, [&](uint64_t old) { return Combine(metric, old, word); });
}

void Figures::Merge(const Figures& other) {
  if (cells_.empty()) {
    cells_ = other.cells_;
    return;
  }
  for (const auto& [metric, word] : other.cells_) Add(metric, word);
}

void Figures::AdvanceTo(const Figures& other) {
  for (const auto& [metric, word] : other.cells_) Set(metric, std::max((*this)[metric], word));
}

Figures Figures::Since(const Figures& earlier) const {
  Figures change = *this;
  change.Subtract(earlier);
  return change;
}

void Figures::Subtract(const Figures& earlier) {
  for (const auto& [metric, before] : earlier.cells_) {
    const uint64_t now = (*this)[metric];
    if (RuleOf(metric) == Rule::kSum) Set(metric, now - before);
    if (RuleOf(metric) == Rule::kReal)
      SetNumber(metric, now == before ? 0 : NumberIn(now, metric) - NumberIn(before, metric));
  }
}

Spreads Spreads::Of(int32_t rank, const Figures& figures) {
  Spreads spreads;
  spreads.Add(rank, figures);
  return spreads;
}

Figures Spreads::Totals() const {
  Figures totals;
  for (const auto& [metric, spread] : cells_) totals.Set(metric, spread.total);
  return totals;
}

void Spreads::Set(Metric metric, const Spread& spread) {
  Update(cells_, metric, [&](const Spread& /*old*/) { return spread; });
}

// A metric that one side lacks is zero on all of that side's ranks, which matters to its minimum.
template <class Value, class SpreadOf>
void Spreads::MergeCells(uint64_t other_ranks, int32_t other_lowest,
                         std::span<const MetricValue<Value>> others, SpreadOf spread_of) {
  if (other_ranks == 0) return;
  if (std::exchange(ranks, ranks + other_ranks) == 0) {
    lowest_rank = other_lowest;
    cells_.clear();
    cells_.reserve(others.size());
    for (const auto& [metric, value] : others) cells_.push_back({metric, spread_of(value)});
    return;
  }
  auto theirs = others.begin();
  for (auto ours = cells_.begin(); ours != cells_.end() || theirs != others.end(); ++ours) {
    const bool has_more = theirs != others.end();
    if (ours == cells_.end() || (has_more && theirs->metric < ours->metric))
      ours = cells_.insert(ours, {theirs->metric, OnOneRank(lowest_rank, 0)});
    const bool is_shared = has_more && theirs->metric == ours->metric;
    MergeSpread(ours->metric, is_shared ? spread_of(theirs++->value) : OnOneRank(other_lowest, 0),
                ours->value);
  }
  lowest_rank = std::min(lowest_rank, other_lowest);
}

void Spreads::Merge(const Spreads& other) {
  MergeCells(other.ranks, other.lowest_rank, other.cells(),
             [](const Spread& spread) { return spread; });
}

void Spreads::Add(int32_t rank, const Figures& figures) {
  MergeCells(1, rank, figures.cells(), [rank](uint64_t word) { return OnOneRank(rank, word); });
}

}  // namespace ranktap
