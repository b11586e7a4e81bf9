#pragma once

#include <deque>
#include <vector>

#include "tests/load/simulated_node.h"

namespace ranktap::load {

// What the nodes of a job would send: a delivery for each.
using Deliveries = std::vector<v1::Delivery>;

class SimulatedJob {
 public:
  // Only `distinct_nodes` are worked out. The others repeat their figures under other ranks.
  SimulatedJob(const Shape& shape, int distinct_nodes);

  // With the paths. The description has no id.
  Deliveries Start();
  void AddWindows(int64_t first_period, int64_t last_period, bool by_tree, Deliveries& deliveries);
  void Beat(int node, v1::Heartbeat& heartbeat) const;
  // In turn, within the budget that agents keep to.
  void AddSomeSnapshots(Deliveries& deliveries);
  void AddAllSnapshots(v1::Rank::State state, Deliveries& deliveries);

 private:
  v1::Snapshot SnapshotOf(int node, int index, v1::Rank::State state);
  // How far its ranks are from those that it repeats.
  int ShiftOf(int node) const;

  const Shape& shape_;
  std::deque<SimulatedNode> nodes_;
  double budget_ = 0;
  int64_t turn_ = 0;
};

}  // namespace ranktap::load
