#include "core/wire/merger.h"

#include <algorithm>
#include <cmath>

namespace ranktap {
namespace {

// What any rank's value replaces.
Spread OfNoRanks(Metric metric) {
  if (!IsReal(metric)) return {0, UINT64_MAX, 0, INT32_MAX, INT32_MAX};
  return {0, std::bit_cast<uint64_t>(double{NAN}), std::bit_cast<uint64_t>(-double{INFINITY}),
          INT32_MAX, INT32_MAX};
}

// The same as MergeSpread, for a plain sum.
inline void MergeCounts(const Spread& from, Spread& into) {
  into.total += from.total;
  if (from.min <= into.min && (from.min < into.min || from.min_rank < into.min_rank)) {
    into.min = from.min;
    into.min_rank = from.min_rank;
  }
  if (from.max >= into.max && (from.max > into.max || from.max_rank < into.max_rank)) {
    into.max = from.max;
    into.max_rank = from.max_rank;
  }
}

template <class T>
const T* ListOr(const google::protobuf::RepeatedField<T>& list) {
  return list.empty() ? nullptr : list.data();
}

template <class T>
T At(const T* list, int row) {
  return list == nullptr ? 0 : list[row];
}

}  // namespace

const uint64_t* TotalsIn(const v1::Table& table, Metric metric) {
  const auto found = std::ranges::find(table.columns(), NameOf(metric), &v1::Table::Column::metric);
  return found == table.columns().end() ? nullptr : ListOr(found->total());
}

uint32_t Merger::PlaceOf(const v1::Table& table, int row,
                         absl::FunctionRef<bool(uint64_t)> is_wanted) {
  const Key key = {table.paths().data()[row], At(ListOr(table.indexes()), row)};
  if (row < std::ssize(last_places_) && last_places_[row].first == key)
    return last_places_[row].second;
  uint32_t place = kUnwanted;
  if (is_wanted(key.path)) {
    place = places_.try_emplace({key.path, key.index}, rows_.size()).first->second;
    if (place == rows_.size()) rows_.push_back({key});
  }
  last_places_.resize(std::max<size_t>(last_places_.size(), row + 1));
  last_places_[row] = {key, place};
  return place;
}

void Merger::Add(const v1::Table& summary) {
  const uint64_t* ranks = ListOr(summary.ranks());
  const int32_t* lowest = ListOr(summary.lowest_ranks());
  entries_.clear();
  for (int row = 0, rows = summary.paths_size(); row < rows; ++row) {
    const uint32_t place = PlaceOf(summary, row, [](uint64_t /*path*/) { return true; });
    if (place != kUnwanted && At(ranks, row) > 0) entries_.push_back({row, place, At(lowest, row)});
  }
  AddEntries(summary, false);
}

void Merger::Add(int32_t rank, const v1::Table& profile,
                 absl::FunctionRef<bool(uint64_t)> is_wanted) {
  entries_.clear();
  for (int row = 0, rows = profile.paths_size(); row < rows; ++row) {
    if (const uint32_t place = PlaceOf(profile, row, is_wanted); place != kUnwanted)
      entries_.push_back({row, place, rank});
  }
  AddEntries(profile, true);
}

// A metric that one side lacks is zero on all of that side's ranks, which matters to its minimum.
void Merger::AddEntries(const v1::Table& table, bool is_profile) {
  std::vector<std::pair<Metric, const v1::Table::Column*>> given;
  for (const v1::Table::Column& column : table.columns()) {
    if (const auto metric = DeclareMetric(column.metric())) {
      given.emplace_back(*metric, &column);
      columns_.try_emplace(*metric);
    }
  }
  for (auto& [key, cells] : columns_) {
    const Metric metric = key;
    while (cells.size() < rows_.size()) {
      const Row& row = rows_[cells.size()];
      cells.push_back(row.ranks == 0 ? OfNoRanks(metric)
                                     : Spread{0, 0, 0, row.lowest_rank, row.lowest_rank});
    }
    const auto found =
        std::ranges::find(given, metric, [](const auto& each) { return each.first; });
    const v1::Table::Column& column =
        found == given.end() ? v1::Table::Column::default_instance() : *found->second;
    const uint64_t* total = ListOr(column.total());
    const uint64_t* min = is_profile ? total : ListOr(column.min());
    const uint64_t* max = is_profile ? total : ListOr(column.max());
    const int32_t* min_rank = ListOr(column.min_rank());
    const int32_t* max_rank = ListOr(column.max_rank());
    const bool is_sum = RuleOf(metric) == Rule::kSum;
    for (const auto& [from, into, lowest] : entries_) {
      Spread spread = {At(total, from), At(min, from), At(max, from), lowest, lowest};
      if (!is_profile && (spread.total | spread.min | spread.max) != 0) {
        spread.min_rank = At(min_rank, from);
        spread.max_rank = At(max_rank, from);
      }
      is_sum ? MergeCounts(spread, cells[into]) : MergeSpread(metric, spread, cells[into]);
    }
  }
  const uint64_t* ranks = ListOr(table.ranks());
  for (const auto& [from, into, lowest] : entries_) {
    rows_[into].ranks += is_profile ? 1 : At(ranks, from);
    rows_[into].lowest_rank = std::min(rows_[into].lowest_rank, lowest);
  }
}

v1::Table Merger::Encode() const {
  v1::Table table;
  const bool has_indexes =
      std::ranges::any_of(rows_, [](const Row& row) { return row.key.index != 0; });
  for (const Row& row : rows_) {
    table.add_paths(row.key.path);
    if (has_indexes) table.add_indexes(row.key.index);
    table.add_ranks(row.ranks);
    table.add_lowest_ranks(row.ranks == 0 ? 0 : row.lowest_rank);
  }
  std::vector<Metric> metrics;
  metrics.reserve(columns_.size());
  for (const auto& [metric, cells] : columns_) metrics.push_back(metric);
  for (Metric metric : InStoredOrder(std::move(metrics))) {
    const std::vector<Spread>& cells = columns_.at(metric);
    v1::Table::Column column;
    uint64_t any = 0;
    for (size_t place = 0; place < rows_.size(); ++place) {
      const Spread spread = rows_[place].ranks == 0 ? Spread() : cells[place];
      any |= spread.total | spread.min | spread.max;
      column.add_total(spread.total);
      column.add_min(spread.min);
      column.add_max(spread.max);
      column.add_min_rank(spread.min_rank);
      column.add_max_rank(spread.max_rank);
    }
    column.set_metric(NameOf(metric));
    if (any != 0) *table.add_columns() = std::move(column);
  }
  return table;
}

}  // namespace ranktap
