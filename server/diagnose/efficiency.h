// The arithmetic of efficiency: how much of the ranks' time is useful work, and how evenly it is
// spread. Assess(), the rules on balance, the efficiency and comparison queries, and exports use
// it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/model/table.h"
#include "ranktap/v1/diagnosis.pb.h"
#include "server/store/snapshots.h"

namespace ranktap::diagnose {

// Time outside MPI. Its file calls count as inside, and so does sleep between polls that find
// nothing.
inline uint64_t UsefulTime(const Figures& figures) {
  return figures[kTime] -
         std::min(figures[kTime], figures[kMpiTime] + figures[kIoTime] + figures[kPollingTime]);
}

// Vitals without the time in which all ranks of the node were stopped. Where each happened to be
// then says nothing of the program.
inline Figures LessSuspensions(Figures vitals) {
  const auto take = [&](Metric metric, uint64_t most) {
    const uint64_t taken = std::min(vitals[metric], most);
    vitals.Set(metric, vitals[metric] - taken);
    return taken;
  };
  take(kTime, vitals[kSuspendedTime]);
  take(kFileTime,
       take(kIoTime, vitals[kSuspendedMpiTime] - take(kMpiTime, vitals[kSuspendedMpiTime])));
  take(kSleepTime,
       vitals[kSuspendedTime] - std::min(vitals[kSuspendedTime], vitals[kSuspendedMpiTime]));
  return vitals;
}

// A region's time outside MPI, less its child regions.
inline uint64_t OwnWork(const Figures& region) {
  return region[kSelfTime] - std::min(region[kSelfTime], region[kMpiTime] + region[kIoTime]);
}

// Tells whether ranks' totals can be compared. Those of running ranks are sent in turn, and those
// of a large job can be minutes apart.
struct Ages {
  // `time_ns` is that of its totals.
  void Add(const v1::Rank& rank, uint64_t time_ns);
  void Merge(const Ages& other) {
    *this = {std::min(oldest_ns, other.oldest_ns), std::max(newest_ns, other.newest_ns)};
  }
  bool Differ(const v1::Job& job) const;

  int64_t oldest_ns = INT64_MAX;  // Of those that are not final.
  int64_t newest_ns = 0;
};

// Gives a rank's totals, which those of a large job do not carry themselves.
using TotalsOf = std::function<Figures(const v1::Rank&)>;
Figures OwnTotals(const v1::Rank& rank);

// How many measured ranks each node has, by name.
using NodeSizes = absl::flat_hash_map<std::string, int>;

// The ranks' times in a job or a region. A rank that is not added did no work there.
class Loads {
 public:
  void Add(const std::string& node, double useful_ns, double time_ns);
  // The same for many ranks, in two halves.
  void AddSum(const std::string& node, double useful_ns) { useful_by_node_[node] += useful_ns; }
  void AddGreatest(double useful_ns, double time_ns);
  v1::Efficiency Efficiency(const NodeSizes& sizes) const;

 private:
  absl::flat_hash_map<std::string, double> useful_by_node_;
  double most_useful_ = 0;
  double longest_ = 0;
};

// Sets the fields that rest on the account, if these vitals of all ranks have one.
void AddHybridEfficiencies(const Figures& vitals, v1::Efficiency& efficiency);

}  // namespace ranktap::diagnose
