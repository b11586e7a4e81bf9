// Adds up some ranks' times in the default profiler's regions, for those regions' efficiencies. A
// region's time in MPI takes in that of all that is inside it. The times are of the clock: a region
// that several threads were in has that of the busiest.

#pragma once

#include <string>
#include <vector>

#include "server/store/snapshots.h"

namespace ranktap::totals {

class RegionLoads {
 public:
  // `vitals` are the rank's totals.
  void Add(const v1::Snapshot& snapshot, const Figures& vitals, const store::Paths& paths);
  v1::Block::Loads Encode() const;

 private:
  struct Region {
    uint64_t id;
    int parent;  // It comes before this one. None for a root.
    double most_useful_ns = 0;
    double longest_ns = 0;
  };
  struct Node {
    int ranks = 0;
    std::vector<double> useful_ns;  // By region.
  };
  static constexpr int kNone = -1;

  int PlaceOf(uint64_t id, const store::Paths& paths);

  absl::flat_hash_map<uint64_t, int> places_;
  std::vector<Region> regions_;
  absl::flat_hash_map<std::string, Node> nodes_;
};

}  // namespace ranktap::totals
