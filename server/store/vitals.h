// Vitals are the few figures that are kept for every rank in every step, such as its time in MPI.
// This holds many ranks' by column, in blocks of consecutive ranks, for steps.cc and outline.cc. A
// Profile of 100,000 ranks would take five times the memory, and a lookup for each row.

#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "core/model/table.h"
#include "ranktap/v1/ingest.pb.h"
#include "server/store/tables.h"

namespace ranktap::store {

class Vitals {
 public:
  // One metric, by rank within a block. Its values end at the last that is not zero.
  struct Column {
    uint64_t operator[](size_t place) const { return place < values.size() ? values[place] : 0; }

    std::span<const uint64_t> values;
  };

  struct Block {
    Column ColumnOf(Metric metric) const;

    std::map<Metric, std::vector<uint64_t>> columns;  // Those that are not all zero.
  };

  // Merges in a table with a row for each rank: a window's, or one from Encode().
  void Add(const v1::Table& table);
  void Merge(const Vitals& other);
  void Set(int rank, const Figures& figures);
  Figures Of(int rank) const;
  uint64_t At(int rank, Metric metric) const;

  const std::map<int, Block>& blocks() const { return blocks_; }
  // Those that any rank has, in stored order.
  std::vector<Metric> Metrics() const;
  v1::Table Encode(int block) const;
  Profile ByRank() const;
  Figures Total() const;
  // Over the ranks that have anything and are wanted; of all metrics, unless some are given.
  Spreads OverRanks(absl::FunctionRef<bool(int)> is_wanted, std::span<const Metric> metrics) const;

 private:
  std::map<int, Block> blocks_;
};

}  // namespace ranktap::store
