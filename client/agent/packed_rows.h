// Rows of figures stored without their zeros, to be read back in order. A Rank keeps in them what
// its rows held at the last window.

#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/model/table.h"

namespace ranktap::agent {

// Each row is a word with a bit for each metric that it has, and then their values.
class PackedRows {
 public:
  void Append(const Figures& figures) {
    std::array<uint64_t, 1 + kMetricCount> row;
    row[0] = 0;
    size_t size = 1;
    for (Metric metric : kAllMetrics) {
      const uint64_t has = figures[metric] != 0 ? 1 : 0;
      row[0] |= has << metric;
      row[size] = figures[metric];
      size += has;
    }
    words_.insert(words_.end(), row.begin(), row.begin() + size);
  }

  class Cursor {
   public:
    explicit Cursor(const PackedRows& rows) : next_(rows.words_.begin()), end_(rows.words_.end()) {}

    // Zeros, past the last row.
    Figures Next() {
      Figures figures;
      for (uint64_t left = next_ == end_ ? 0 : *next_++; left != 0; left &= left - 1)
        figures.values[std::countr_zero(left)] = *next_++;
      return figures;
    }

   private:
    std::vector<uint64_t>::const_iterator next_, end_;
  };

 private:
  static_assert(kMetricCount <= 64);

  std::vector<uint64_t> words_;
};

}  // namespace ranktap::agent
