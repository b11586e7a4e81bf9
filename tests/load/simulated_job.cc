#include "tests/load/simulated_job.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/delivery/uplink.h"
#include "core/os/clock.h"

namespace ranktap::load {
namespace {

void Shift(v1::Window& window, int node, int ranks) {
  for (uint64_t& id : *window.mutable_nodes()) id = ++node;
  for (int64_t& rank : *window.mutable_vitals()->mutable_indexes()) rank += ranks;
  for (int& rank : *window.mutable_rows()->mutable_lowest_ranks()) rank += ranks;
  for (v1::Table::Column& column : *window.mutable_rows()->mutable_columns()) {
    for (int& rank : *column.mutable_min_rank()) rank += ranks;
    for (int& rank : *column.mutable_max_rank()) rank += ranks;
  }
}

}  // namespace

SimulatedJob::SimulatedJob(const Shape& shape, int distinct_nodes) : shape_(shape) {
  for (int number = 0; number < std::min(distinct_nodes, shape.nodes); ++number)
    nodes_.emplace_back(shape, number);
}

Deliveries SimulatedJob::Start() {
  Deliveries deliveries(shape_.nodes);
  AddAllSnapshots(v1::Rank::RUNNING, deliveries);
  for (v1::Delivery& delivery : deliveries) {
    v1::Job& job = *delivery.mutable_job();
    job.set_name("simulated");
    job.set_command("(simulated ranks, from the load generator)");
    job.set_mpi_library("simulated ranks");
    job.set_user(UserName());
    job.set_ranks(shape_.ranks());
    job.set_period_ns(shape_.period_ns);
    *job.mutable_start_time() = ToProto(absl::Now());
    delivery.mutable_paths()->Add(nodes_[0].paths().begin(), nodes_[0].paths().end());
  }
  return deliveries;
}

void SimulatedJob::AddWindows(int64_t first_period, int64_t last_period, bool by_tree,
                              Deliveries& deliveries) {
  std::vector<v1::Window> distinct;
  distinct.reserve(nodes_.size());
  for (SimulatedNode& node : nodes_)
    distinct.push_back(node.Step(first_period, last_period).Encode());
  const auto window_of = [&](int node) {
    v1::Window window = distinct[node % distinct.size()];
    Shift(window, node, ShiftOf(node));
    return window;
  };
  if (!by_tree) {
    for (int node = 0; node < shape_.nodes; ++node)
      *deliveries[node].add_windows() = window_of(node);
    return;
  }
  // Three levels of the tree make a window too large for a mailbox, which then leaves it.
  constexpr int kGroup = 1 + 8 + 64;
  for (int first = 0; first < shape_.nodes; first += kGroup) {
    v1::Window& window = *deliveries[first].add_windows();
    if (first > 0 && distinct.size() == 1 && first + kGroup <= shape_.nodes) {
      Shift(window = *deliveries[0].windows().rbegin(), first, ShiftOf(first));
      continue;
    }
    Window merged;
    for (int node = first; node < std::min(first + kGroup, shape_.nodes); ++node)
      merged.Merge(Window::Decode(window_of(node)));
    (window = merged.Encode()).set_by_tree(true);
  }
}

// Every other rank is in a call.
void SimulatedJob::Beat(int node, v1::Heartbeat& heartbeat) const {
  heartbeat.set_node(node + 1);
  heartbeat.set_name(absl::StrCat("simulated", node));
  for (int first : {0, 1}) {
    v1::Heartbeat::Crowd& crowd = *heartbeat.add_crowds();
    crowd.mutable_place()->set_function(first == 0 ? "" : "MPI_Allreduce");
    for (int index = first; index < shape_.ranks_per_node; index += 2)
      crowd.add_ranks(node * shape_.ranks_per_node + index);
  }
}

void SimulatedJob::AddSomeSnapshots(Deliveries& deliveries) {
  budget_ = std::min(budget_, 0.0) +
            kSnapshotBytesPerSecond * static_cast<double>(shape_.period_ns) / 1e9;
  for (int left = shape_.ranks(); left > 0 && budget_ > 0; --left, ++turn_) {
    const auto node = static_cast<int>(turn_ % shape_.nodes);
    const auto index = static_cast<int>(turn_ / shape_.nodes % shape_.ranks_per_node);
    budget_ -= static_cast<double>(
        (*deliveries[node].add_snapshots() = SnapshotOf(node, index, v1::Rank::RUNNING))
            .ByteSizeLong());
  }
}

void SimulatedJob::AddAllSnapshots(v1::Rank::State state, Deliveries& deliveries) {
  for (int node = 0; node < shape_.nodes; ++node) {
    for (int index = 0; index < shape_.ranks_per_node; ++index)
      *deliveries[node].add_snapshots() = SnapshotOf(node, index, state);
  }
}

v1::Snapshot SimulatedJob::SnapshotOf(int node, int index, v1::Rank::State state) {
  v1::Snapshot snapshot = nodes_[node % nodes_.size()].SnapshotOf(index, state, ShiftOf(node));
  snapshot.mutable_rank()->set_node(absl::StrCat("simulated", node));
  return snapshot;
}

int SimulatedJob::ShiftOf(int node) const {
  return (node - node % static_cast<int>(nodes_.size())) * shape_.ranks_per_node;
}

}  // namespace ranktap::load
