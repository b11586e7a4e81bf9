#include "server/store/vitals.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "core/wire/codec.h"

namespace ranktap::store {
namespace {

void MakeRoom(std::vector<uint64_t>& column, size_t size) {
  if (column.size() >= size) return;
  if (size > 16) column.reserve(kRanksPerBlock);
  column.resize(size);
}

inline void MergeAt(std::vector<uint64_t>& column, size_t place, Metric metric, uint64_t value) {
  if (value == 0) return;
  MakeRoom(column, place + 1);
  column[place] = Combine(metric, column[place], value);
}

// Rows of a table that are for consecutive ranks of one block.
struct Run {
  size_t row;
  size_t size;
  int64_t rank;
};

// A table without indexes is all of rank 0.
std::vector<Run> RunsOf(const v1::Table& table) {
  int rows = 0;
  for (const v1::Table::Column& column : table.columns())
    rows = std::max(rows, column.total_size());
  std::vector<Run> runs;
  for (int64_t row = 0, last = 0; row < rows; ++row) {
    const int64_t rank = row < table.indexes_size() ? table.indexes(static_cast<int>(row)) : 0;
    if (rank - 1 != std::exchange(last, rank) || rank % kRanksPerBlock == 0 || runs.empty())
      runs.push_back({static_cast<size_t>(row), 0, rank});
    ++runs.back().size;
  }
  return runs;
}

// The places of the ranks that have anything.
std::vector<size_t> PlacesIn(const Vitals::Block& block) {
  std::array<uint64_t, kRanksPerBlock> any{};
  for (const auto& [metric, column] : block.columns) {
    for (size_t place = 0; place < column.size(); ++place) any[place] |= column[place];
  }
  std::vector<size_t> places;
  for (size_t place = 0; place < any.size(); ++place) {
    if (any[place] != 0) places.push_back(place);
  }
  return places;
}

}  // namespace

Vitals::Column Vitals::Block::ColumnOf(Metric metric) const {
  const auto found = columns.find(metric);
  return found == columns.end() ? Column() : Column{found->second};
}

void Vitals::Add(const v1::Table& table) {
  const std::vector<Run> runs = RunsOf(table);
  for (const v1::Table::Column& column : table.columns()) {
    const std::optional<Metric> metric = DeclareMetric(column.metric());
    if (!metric) continue;
    const bool is_sum = RuleOf(*metric) == Rule::kSum;
    const std::span totals(column.total().data(), column.total_size());
    for (auto [row, size, rank] : runs) {
      size = std::min(size, totals.size() - std::min(row, totals.size()));
      while (size > 0 && totals[row + size - 1] == 0) --size;
      if (size == 0) continue;
      std::vector<uint64_t>& values =
          blocks_[static_cast<int>(rank / kRanksPerBlock)].columns[*metric];
      MakeRoom(values, rank % kRanksPerBlock + size);
      uint64_t* cell = &values[rank % kRanksPerBlock];
      for (uint64_t value : totals.subspan(row, size)) {
        if (value != 0) *cell = is_sum ? *cell + value : Combine(*metric, *cell, value);
        ++cell;
      }
    }
  }
}

void Vitals::Merge(const Vitals& other) {
  for (const auto& [number, block] : other.blocks_) {
    for (const auto& [metric, theirs] : block.columns) {
      std::vector<uint64_t>& ours = blocks_[number].columns[metric];
      for (size_t place = theirs.size(); place-- > 0;) MergeAt(ours, place, metric, theirs[place]);
    }
  }
}

void Vitals::Set(int rank, const Figures& figures) {
  const size_t place = rank % kRanksPerBlock;
  Block& block = blocks_[rank / kRanksPerBlock];
  for (auto& [metric, values] : block.columns) {
    if (place < values.size()) values[place] = 0;
  }
  for (const auto& [metric, word] : figures.cells())
    MergeAt(block.columns[metric], place, metric, word);
}

uint64_t Vitals::At(int rank, Metric metric) const {
  const auto block = blocks_.find(rank / kRanksPerBlock);
  return block == blocks_.end() ? 0 : block->second.ColumnOf(metric)[rank % kRanksPerBlock];
}

Figures Vitals::Of(int rank) const {
  Figures figures;
  const auto block = blocks_.find(rank / kRanksPerBlock);
  if (block == blocks_.end()) return figures;
  for (const auto& [metric, values] : block->second.columns)
    figures.Set(metric, Column{values}[rank % kRanksPerBlock]);
  return figures;
}

std::vector<Metric> Vitals::Metrics() const {
  std::vector<Metric> metrics;
  for (const auto& [number, block] : blocks_) {
    for (const auto& [metric, column] : block.columns) metrics.push_back(metric);
  }
  return InStoredOrder(std::move(metrics));
}

// It has no paths, which would all be zero.
v1::Table Vitals::Encode(int block) const {
  const Block& source = blocks_.at(block);
  const std::vector<size_t> places = PlacesIn(source);
  v1::Table table;
  for (size_t place : places)
    table.add_indexes(int64_t{block} * kRanksPerBlock + static_cast<int64_t>(place));
  for (const auto& [metric, values] : source.columns) {
    v1::Table::Column& column = *table.add_columns();
    column.set_metric(NameOf(metric));
    column.mutable_total()->Reserve(table.indexes_size());
    for (size_t place : places) column.mutable_total()->AddAlreadyReserved(Column{values}[place]);
  }
  return table;
}

Profile Vitals::ByRank() const {
  Profile profile;
  Figures figures;
  for (const auto& [number, block] : blocks_) {
    for (size_t place : PlacesIn(block)) {
      figures.Clear();
      for (const auto& [metric, values] : block.columns) figures.Set(metric, Column{values}[place]);
      profile[{0, int64_t{number} * kRanksPerBlock + static_cast<int64_t>(place)}] = figures;
    }
  }
  return profile;
}

Spreads Vitals::OverRanks(absl::FunctionRef<bool(int)> is_wanted,
                          std::span<const Metric> metrics) const {
  Spreads all;
  for (const auto& [number, block] : blocks_) {
    const auto rank_at = [first = number * kRanksPerBlock](size_t place) {
      return first + static_cast<int>(place);
    };
    std::vector<size_t> places = PlacesIn(block);
    std::erase_if(places, [&](size_t place) { return !is_wanted(rank_at(place)); });
    if (places.empty()) continue;
    Spreads some;
    some.ranks = places.size();
    some.lowest_rank = rank_at(places[0]);
    for (const auto& [metric, values] : block.columns) {
      if (!metrics.empty() && std::ranges::count(metrics, metric) == 0) continue;
      const auto spread_at = [&, column = Column{values}](size_t place) {
        return Spread{column[place], column[place], column[place], rank_at(place), rank_at(place)};
      };
      Spread spread = spread_at(places[0]);
      for (size_t place : std::span(places).subspan(1))
        MergeSpread(metric, spread_at(place), spread);
      if (spread.max != 0 || spread.min != 0) some.Set(metric, spread);
    }
    all.Merge(some);
  }
  return all;
}

Figures Vitals::Total() const {
  Figures total;
  for (const auto& [number, block] : blocks_) {
    for (const auto& [metric, values] : block.columns) {
      uint64_t sum = 0;
      for (uint64_t value : values) sum = Combine(metric, sum, value);
      total.Add(metric, sum);
    }
  }
  return total;
}

}  // namespace ranktap::store
