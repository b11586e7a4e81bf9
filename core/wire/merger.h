// Merges many encoded tables into one, column by column. The result is that of Summary::Merge, for
// a small part of the work if the tables have much the same rows. The collector uses it for nodes'
// windows and for ranks' snapshots.

#pragma once

#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/wire/codec.h"

namespace ranktap {

// A metric's totals in a valid table, by row. Null if it has none.
const uint64_t* TotalsIn(const v1::Table& table, Metric metric);

// Tables must have passed Validate().
class Merger {
 public:
  void Add(const v1::Table& summary);
  // One rank's rows. `is_wanted` must always say the same of a path.
  void Add(int32_t rank, const v1::Table& profile,
           absl::FunctionRef<bool(uint64_t path)> is_wanted);

  v1::Table Encode() const;
  Summary Decode() const { return DecodeSummary(Encode()); }

 private:
  struct Row {
    Key key;
    uint64_t ranks = 0;
    int32_t lowest_rank = INT32_MAX;
  };
  // A row of the table that is being added.
  struct Entry {
    int from;
    uint32_t into;
    int32_t lowest_rank;
  };
  static constexpr uint32_t kUnwanted = UINT32_MAX;

  uint32_t PlaceOf(const v1::Table& table, int row, absl::FunctionRef<bool(uint64_t)> is_wanted);
  void AddEntries(const v1::Table& table, bool is_profile);

  std::vector<Row> rows_;
  std::map<Metric, std::vector<Spread>> columns_;
  absl::flat_hash_map<std::pair<uint64_t, int64_t>, uint32_t> places_;
  std::vector<std::pair<Key, uint32_t>> last_places_;  // By the row of the last table.
  std::vector<Entry> entries_;
};

}  // namespace ranktap
