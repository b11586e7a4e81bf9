// Sends a collector a job of simulated ranks, by the agents' own uplink: one TLS connection for
// each node. It prints a line of JSON when the ranks have started, and another before they end.

#include <cstdio>
#include <deque>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/channel.h"
#include "core/delivery/uplink.h"
#include "core/home.h"
#include "core/waker.h"
#include "tests/load/simulated_node.h"

ABSL_FLAG(std::string, home, "", "The home of a running collector");
ABSL_FLAG(int, nodes, 8, "Simulated nodes");
ABSL_FLAG(int, ranks_per_node, 128, "Simulated ranks on each");
ABSL_FLAG(int, regions, 200, "Regions in each rank");
ABSL_FLAG(int, periods, 60, "The job's length");
ABSL_FLAG(absl::Duration, period, absl::Seconds(1), "The period");
ABSL_FLAG(std::vector<std::string>, stragglers, {}, "Ranks that compute half as long again");
ABSL_FLAG(bool, tree, false, "Merge the nodes' windows first, as the tree does");
ABSL_FLAG(bool, simulated_time, false, "Go as fast as the collector acknowledges");
ABSL_FLAG(int, periods_at_once, 1, "Periods in one delivery, to make a long history quickly");

namespace ranktap::load {
namespace {

class Generator {
 public:
  Generator(const Shape& shape, const Home& home) : shape_(shape) {
    for (int number = 0; number < shape.nodes; ++number) {
      nodes_.emplace_back(shape, number);
      uplinks_.emplace_back(
          Uplink::Options{home.card(), home.journals(), "simulated", [this] { waker_.Wake(); }});
    }
  }

  void Run(int periods, int at_once, bool by_tree, bool is_paced) {
    std::vector<v1::Delivery> deliveries = Everyone(v1::Rank::RUNNING);
    const v1::Job job = Describe();
    for (int node = 0; node < shape_.nodes; ++node) {
      *deliveries[node].mutable_job() = job;
      deliveries[node].mutable_paths()->Add(nodes_[node].paths().begin(),
                                            nodes_[node].paths().end());
    }
    Deliver(std::move(deliveries), absl::InfinitePast());
    Tell(job);
    const absl::Time start = SteadyNow();
    for (int period = 0; period < periods;) {
      deliveries = std::vector<v1::Delivery>(shape_.nodes);
      for (const int end = std::min(period + at_once, periods); period < end; ++period)
        AddWindows(period, by_tree, deliveries);
      AddSnapshots(deliveries);
      Deliver(std::move(deliveries),
              is_paced ? start + absl::Nanoseconds(shape_.period_ns) * period : start);
    }
    Tell(job);
    Deliver(Everyone(v1::Rank::FINISHED), absl::InfinitePast());
  }

 private:
  v1::Job Describe() const {
    v1::Job job;
    job.set_id(RandomHex(6));
    job.set_name("simulated");
    job.set_command("(simulated ranks, from the load generator)");
    job.set_mpi_library("simulated ranks");
    job.set_user(UserName());
    job.set_ranks(shape_.ranks());
    job.set_period_ns(shape_.period_ns);
    *job.mutable_start_time() = ToProto(absl::Now());
    return job;
  }

  std::vector<v1::Delivery> Everyone(v1::Rank::State state) {
    std::vector<v1::Delivery> deliveries(shape_.nodes);
    for (int rank = 0; rank < shape_.ranks(); ++rank) {
      const int node = rank / shape_.ranks_per_node;
      *deliveries[node].add_snapshots() =
          nodes_[node].SnapshotOf(rank % shape_.ranks_per_node, state);
    }
    return deliveries;
  }

  void AddWindows(int period, bool by_tree, std::vector<v1::Delivery>& deliveries) {
    Window merged;
    for (int node = 0; node < shape_.nodes; ++node) {
      const Window window = nodes_[node].Step(period);
      by_tree ? merged.Merge(window) : void(*deliveries[node].add_windows() = window.Encode());
    }
    if (by_tree) (*deliveries[0].add_windows() = merged.Encode()).set_by_tree(true);
  }

  // In turn, within the budget that agents keep to.
  void AddSnapshots(std::vector<v1::Delivery>& deliveries) {
    budget_ = std::min(budget_, 0.0) +
              kSnapshotBytesPerSecond * static_cast<double>(shape_.period_ns) / 1e9;
    for (int left = shape_.ranks(); left > 0 && budget_ > 0; --left, ++turn_) {
      const auto node = static_cast<int>(turn_ % shape_.nodes);
      const auto index = static_cast<int>(turn_ / shape_.nodes % shape_.ranks_per_node);
      budget_ -= static_cast<double>(
          (*deliveries[node].add_snapshots() = nodes_[node].SnapshotOf(index, v1::Rank::RUNNING))
              .ByteSizeLong());
    }
  }

  // Returns once they are all settled, and not before `until`.
  void Deliver(std::vector<v1::Delivery> deliveries, absl::Time until) {
    for (int node = 0; node < shape_.nodes; ++node) {
      deliveries[node].add_heartbeats()->set_node(nodes_[node].id());
      bytes_ += deliveries[node].ByteSizeLong();
      uplinks_[node].Send(std::move(deliveries[node]), SteadyNow());
    }
    for (;;) {
      bool is_settled = true;
      absl::Time due = SteadyNow() < until ? until : absl::InfiniteFuture();
      for (Uplink& uplink : uplinks_) {
        uplink.Advance(SteadyNow());
        is_settled &= uplink.IsSettled();
        due = std::min(due, uplink.due());
      }
      if (is_settled && SteadyNow() >= until) return;
      waker_.SleepUntil(due);
    }
  }

  void Tell(const v1::Job& job) const {
    absl::PrintF("{\"job\": \"%s\", \"simulated_ranks\": %d, \"bytes\": %d}\n", job.id(),
                 job.ranks(), bytes_);
    std::fflush(stdout);
  }

  const Shape& shape_;
  Waker waker_;
  std::deque<SimulatedNode> nodes_;
  std::deque<Uplink> uplinks_;
  uint64_t bytes_ = 0;
  double budget_ = 0;
  int64_t turn_ = 0;
};

int Main() {
  Shape shape{absl::GetFlag(FLAGS_nodes), absl::GetFlag(FLAGS_ranks_per_node),
              absl::GetFlag(FLAGS_regions), absl::ToInt64Nanoseconds(absl::GetFlag(FLAGS_period))};
  bool is_sound = shape.nodes > 0 && shape.ranks_per_node > 0 && shape.period_ns > 0 &&
                  absl::GetFlag(FLAGS_periods_at_once) > 0;
  for (const std::string& rank : absl::GetFlag(FLAGS_stragglers))
    is_sound &= absl::SimpleAtoi(rank, &shape.stragglers.emplace_back());
  const Home home{absl::GetFlag(FLAGS_home)};
  absl::Status status = ReadCard(home.card()).status();
  if (!is_sound)
    status = absl::InvalidArgumentError("sizes must be positive, and stragglers rank numbers");
  if (!status.ok()) {
    absl::FPrintF(stderr, "generator: %s; see --helpfull\n", status.message());
    return 2;
  }
  SilenceLibraries();
  RaiseDescriptorLimit();
  Generator(shape, home)
      .Run(absl::GetFlag(FLAGS_periods), absl::GetFlag(FLAGS_periods_at_once),
           absl::GetFlag(FLAGS_tree), !absl::GetFlag(FLAGS_simulated_time));
  return 0;
}

}  // namespace
}  // namespace ranktap::load

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  return ranktap::load::Main();
}
