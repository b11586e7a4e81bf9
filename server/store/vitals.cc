#include "server/store/vitals.h"

#include <algorithm>
#include <span>
#include <string>

#include "core/wire/codec.h"

namespace ranktap::store {
namespace {

inline void MergeAt(std::vector<uint64_t>& column, size_t place, Metric metric, uint64_t value) {
  if (value == 0) return;
  if (column.size() <= place) {
    if (place >= 16) column.reserve(Vitals::kRanksPerBlock);
    column.resize(place + 1);
  }
  uint64_t& cell = column[place];
  cell = Combine(metric, cell, value);
}

// The places of the ranks that have anything.
std::vector<size_t> PlacesIn(const Vitals::Block& block) {
  std::vector<size_t> places;
  for (size_t place = 0, end = block.size(); place < end; ++place) {
    if (block.At(kTime, place) != 0 ||
        std::ranges::any_of(kAllMetrics, [&](Metric each) { return block.At(each, place) != 0; }))
      places.push_back(place);
  }
  return places;
}

}  // namespace

size_t Vitals::Block::size() const {
  size_t longest = 0;
  for (const std::vector<uint64_t>& column : columns) longest = std::max(longest, column.size());
  return longest;
}

void Vitals::Add(const v1::Table& table) {
  const std::span ranks(table.indexes().data(), table.indexes_size());
  for (const v1::Table::Column& column : table.columns()) {
    const std::optional<Metric> metric = MetricNamed(column.metric());
    int64_t number = -1;
    Block* block = nullptr;
    const std::span totals(column.total().data(), column.total_size());
    for (size_t row = 0; metric && row < totals.size(); ++row) {
      const int64_t rank = row < ranks.size() ? ranks[row] : 0;
      if (std::exchange(number, rank / kRanksPerBlock) != rank / kRanksPerBlock)
        block = &blocks_[static_cast<int>(number)];
      MergeAt(block->columns[*metric], rank % kRanksPerBlock, *metric, totals[row]);
    }
  }
}

void Vitals::Merge(const Vitals& other) {
  for (const auto& [number, theirs] : other.blocks_) {
    Block& ours = blocks_[number];
    for (Metric metric : kAllMetrics) {
      for (size_t place = theirs.columns[metric].size(); place-- > 0;)
        MergeAt(ours.columns[metric], place, metric, theirs.columns[metric][place]);
    }
  }
}

// It has no paths, which would all be zero.
v1::Table Vitals::Encode(int block) const {
  const Block& source = blocks_.at(block);
  const std::vector<size_t> places = PlacesIn(source);
  v1::Table table;
  for (size_t place : places)
    table.add_indexes(int64_t{block} * kRanksPerBlock + static_cast<int64_t>(place));
  for (Metric metric : kAllMetrics) {
    if (source.columns[metric].empty()) continue;
    v1::Table::Column& column = *table.add_columns();
    column.set_metric(std::string(kMetrics[metric].name));
    column.mutable_total()->Reserve(table.indexes_size());
    for (size_t place : places)
      column.mutable_total()->AddAlreadyReserved(source.At(metric, place));
  }
  return table;
}

Profile Vitals::ByRank() const {
  Profile profile;
  for (const auto& [number, block] : blocks_) {
    for (size_t place : PlacesIn(block)) {
      Figures& figures =
          profile[{0, int64_t{number} * kRanksPerBlock + static_cast<int64_t>(place)}];
      for (Metric metric : kAllMetrics) figures[metric] = block.At(metric, place);
    }
  }
  return profile;
}

Figures Vitals::Total() const {
  Figures total;
  for (const auto& [number, block] : blocks_) {
    for (Metric metric : kAllMetrics) {
      for (uint64_t value : block.columns[metric]) total.Add(metric, value);
    }
  }
  return total;
}

}  // namespace ranktap::store
