#include "tests/load/simulated_node.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/wire/codec.h"

namespace ranktap::load {

SimulatedNode::SimulatedNode(const Shape& shape, int number)
    : shape_(shape),
      number_(number),
      random_(number),
      root_(Declare(0, v1::KIND_REGION, "")),
      halo_(Declare(0, v1::KIND_FUNCTION, "MPI_Sendrecv")),
      allreduce_(Declare(0, v1::KIND_FUNCTION, "MPI_Allreduce")),
      peers_(Declare(Declare(halo_, v1::KIND_SITE, "simulated", 0x1000), v1::KIND_PEERS, "")),
      ranks_(shape.ranks_per_node) {
  for (int region = 0; region < shape.regions; ++region)
    regions_.push_back(Declare(root_, v1::KIND_REGION, absl::StrCat("kernel ", region)));
}

Window SimulatedNode::Step(int64_t first_period, int64_t last_period) {
  Window window{first_period, last_period, {id()}};
  for (int index = 0; index < shape_.ranks_per_node; ++index) StepRank(index, window);
  return window;
}

void SimulatedNode::StepRank(int index, Window& window) {
  const int rank = number_ * shape_.ranks_per_node + index;
  const auto noisy = [&](double value) {
    return static_cast<uint64_t>(
        value * std::clamp(std::normal_distribution(1.0, 0.05)(random_), 0.85, 1.15));
  };
  const auto add = [&](uint64_t path, const Figures& figures) {
    ranks_[index].profile[{path}].Merge(figures);
    window.rows[{path}].Add(rank, figures);
  };
  const int64_t length_ns = (window.last_period - window.first_period + 1) * shape_.period_ns;
  const auto period = static_cast<double>(length_ns);
  const uint64_t steps = noisy(period / 1e7);

  // Region r takes a share of 1 / (r + 1)(r + 2), so a few take most, as in a real code.
  const double computing = period * (absl::c_linear_search(shape_.stragglers, rank) ? 0.78 : 0.52);
  uint64_t in_regions = 0;
  for (size_t r = 0; r < regions_.size(); ++r) {
    Figures region;
    region.Set(kCalls, steps * (1 + r % 5));
    region.Set(kTime, noisy(computing / static_cast<double>((r + 1) * (r + 2))));
    region.Set(kSelfTime, region[kTime]);
    in_regions += region[kTime];
    add(regions_[r], region);
  }
  Figures halo;
  for (Metric metric : {kCalls, kSentMessages, kReceivedMessages}) halo.Set(metric, 2 * steps);
  for (Metric metric : {kSentBytes, kReceivedBytes}) halo.Set(metric, 2 * steps * 40'000);
  halo.Set(kTime, noisy(0.05 * period));
  add(halo_, halo);
  for (int peer : {rank + 1, rank + shape_.ranks() - 1}) {
    Figures& sent = ranks_[index].profile[{peers_, peer % shape_.ranks()}];
    sent.Add(kSentMessages, steps);
    sent.Add(kSentBytes, steps * 40'000);
  }
  Figures wait;
  wait.Set(kCalls, steps);
  wait.Set(kTime, length_ns - in_regions - halo[kTime]);
  add(allreduce_, wait);

  Figures whole = halo;
  whole.Set(kCalls, 0);
  whole.Set(kTime, length_ns);
  for (Metric metric : {kSelfTime, kMpiTime}) whole.Set(metric, length_ns - in_regions);
  add(root_, whole);
  whole.Set(kSelfTime, 0);
  whole.Set(kCalls, 3 * steps);
  whole.Set(kCpuTime, noisy(0.85 * period));
  whole.Set(kPeakRss, noisy(1e9));
  whole.Set(kQueueTime, noisy(0.001 * period));
  whole.Set(kFileTime, in_regions / 32);
  whole.Set(kComputeTime, in_regions - whole[kFileTime]);
  whole.Set(kProcessWrittenBytes, noisy(period / 100));
  whole.Set(kProcessIoCalls, noisy(period / 1e8));
  whole.Set(kMegacycles, noisy(3e-6 * period));
  ranks_[index].vitals.Merge(window.vitals[{0, rank}] = whole);
}

v1::Snapshot SimulatedNode::SnapshotOf(int index, v1::Rank::State state, int shift) {
  v1::Snapshot snapshot;
  snapshot.set_revision(++revision_);
  *snapshot.mutable_rows() = Encode(ranks_[index].profile);
  v1::Table& rows = *snapshot.mutable_rows();
  for (int i = 0; i < rows.indexes_size(); ++i) {
    if (rows.paths(i) == peers_) rows.set_indexes(i, (rows.indexes(i) + shift) % shape_.ranks());
  }
  v1::Rank& rank = *snapshot.mutable_rank();
  rank.set_rank(number_ * shape_.ranks_per_node + index + shift);
  rank.set_state(state);
  *rank.mutable_read_time() = ToProto(absl::Now());
  rank.set_pid(10'000 + index);
  rank.set_read_ns(1 + static_cast<int64_t>(ranks_[index].vitals[kTime]));
  v1::Resources& resources = *rank.mutable_resources();
  resources.set_cores(absl::StrCat(index));
  resources.set_node_cores(shape_.ranks_per_node);
  resources.set_working_threads(1);
  resources.set_cpu_model("Simulated 128-Core Processor");
  *rank.mutable_totals() = Encode(ranks_[index].vitals);
  return snapshot;
}

uint64_t SimulatedNode::Declare(uint64_t parent, v1::Kind kind, const std::string& name,
                                uint64_t offset) {
  return paths_.emplace_back(MakePath(parent, kind, name, offset)).id();
}

}  // namespace ranktap::load
