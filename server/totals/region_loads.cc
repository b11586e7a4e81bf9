#include "server/totals/region_loads.h"

#include <algorithm>
#include <cmath>

#include "core/wire/merger.h"
#include "server/diagnose/efficiency.h"

namespace ranktap::totals {

// Regions may nest too deeply to recurse.
int RegionLoads::PlaceOf(uint64_t id, const store::Paths& paths) {
  if (const auto known = places_.find(id); known != places_.end()) return known->second;
  std::vector<uint64_t> chain;
  uint64_t above = id;
  for (; !places_.contains(above) && store::PathOf(paths, above).kind() == v1::KIND_REGION;
       above = paths.at(above).parent())
    chain.push_back(above);
  if (chain.empty()) return places_[id] = kNone;
  int place = places_.contains(above) ? places_.at(above) : kNone;
  const bool is_of_epoch = above == 0 || store::PathOf(paths, above).kind() == v1::KIND_EPOCH;
  const bool is_default = place != kNone || (is_of_epoch && chain.back() == RootId(above));
  for (; !chain.empty(); chain.pop_back()) {
    if (is_default)
      regions_.push_back({chain.back(), std::exchange(place, static_cast<int>(regions_.size()))});
    places_[chain.back()] = place;
  }
  return place;
}

void RegionLoads::Add(const v1::Snapshot& snapshot, const Figures& vitals,
                      const store::Paths& paths) {
  struct Times {
    uint64_t all = 0;
    uint64_t in_mpi = 0;
    uint64_t busiest = 0;
    bool is_there = false;
  };
  const v1::Table& rows = snapshot.rows();
  const auto reader_of = [&](Metric metric) {
    return
        [totals = TotalsIn(rows, metric)](int row) { return totals == nullptr ? 0 : totals[row]; };
  };
  const auto time = reader_of(kTime), mpi = reader_of(kMpiTime), io = reader_of(kIoTime),
             busiest = reader_of(kBusiestThreadTime);
  std::vector<Times> times(regions_.size());
  for (int row = 0; row < rows.paths_size(); ++row) {
    const int place = PlaceOf(rows.paths().data()[row], paths);
    times.resize(regions_.size());
    if (place != kNone) times[place] = {time(row), mpi(row) + io(row), busiest(row), true};
  }

  Node& node = nodes_[snapshot.rank().node()];
  ++node.ranks;
  node.useful_ns.resize(regions_.size());
  const uint64_t root = RootId();
  const uint64_t rank_ns = vitals[kTime];
  for (size_t place = times.size(); place-- > 0;) {
    const Times& own = times[place];
    Region& region = regions_[place];
    if (!own.is_there) continue;
    if (region.parent != kNone) {
      times[region.parent].in_mpi += own.in_mpi;
      times[region.parent].is_there = true;
    }
    // An older agent does not tell the busiest thread's time, but it is within the rank's.
    auto length = static_cast<double>(std::min(own.all, own.busiest != 0 ? own.busiest : rank_ns));
    double useful = own.all <= own.in_mpi ? 0
                                          : length * static_cast<double>(own.all - own.in_mpi) /
                                                static_cast<double>(own.all);
    if (region.id == root) {
      const Figures whole = diagnose::LessSuspensions(vitals);
      length = whole.Number(kTime);
      useful = static_cast<double>(diagnose::UsefulTime(whole));
    }
    useful = std::round(useful);  // So that sums are the same in any order.
    node.useful_ns[place] += useful;
    region.most_useful_ns = std::max(region.most_useful_ns, useful);
    region.longest_ns = std::max(region.longest_ns, length);
  }
}

v1::Block::Loads RegionLoads::Encode() const {
  v1::Block::Loads loads;
  for (const Region& region : regions_) {
    loads.add_regions(region.id);
    loads.add_most_useful_ns(region.most_useful_ns);
    loads.add_longest_ns(region.longest_ns);
  }
  for (const auto& [name, node] : nodes_) {
    loads.add_nodes(name);
    loads.add_node_sizes(node.ranks);
    loads.mutable_useful_ns()->Add(node.useful_ns.begin(), node.useful_ns.end());
    loads.mutable_useful_ns()->Resize(loads.nodes_size() * loads.regions_size(), 0);
  }
  return loads;
}

}  // namespace ranktap::totals
