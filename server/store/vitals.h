// Vitals are the few figures that are kept for every rank in every step, such as its time in MPI.
// This holds many ranks' by column, in blocks of consecutive ranks, for steps.cc and outline.cc. A
// Profile of 100,000 ranks would take five times the memory, and a lookup for each row.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "core/model/table.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap::store {

class Vitals {
 public:
  static constexpr int kRanksPerBlock = 256;

  // By rank within the block. A column ends at its last value that is not zero.
  struct Block {
    uint64_t At(Metric metric, size_t place) const {
      return place < columns[metric].size() ? columns[metric][place] : 0;
    }
    size_t size() const;

    std::array<std::vector<uint64_t>, kMetricCount> columns;
  };

  // Merges in a table with a row for each rank: a window's, or one from Encode().
  void Add(const v1::Table& table);
  void Merge(const Vitals& other);

  const std::map<int, Block>& blocks() const { return blocks_; }
  v1::Table Encode(int block) const;
  Profile ByRank() const;
  Figures Total() const;

 private:
  std::map<int, Block> blocks_;
};

}  // namespace ranktap::store
