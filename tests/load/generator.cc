// Sends a collector jobs of simulated ranks, by the agents' own uplink: one TLS connection for
// each node. It prints a line of JSON when the ranks have started, and another before they end.

#include <cstdio>
#include <deque>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/config/home.h"
#include "core/delivery/uplink.h"
#include "core/os/clock.h"
#include "core/os/waker.h"
#include "core/wire/channel.h"
#include "tests/load/simulated_job.h"

ABSL_FLAG(std::string, home, "", "The home of a running collector");
ABSL_FLAG(int, jobs, 1, "Jobs that are all alike, whose periods end at different times");
ABSL_FLAG(int, nodes, 8, "Simulated nodes in each");
ABSL_FLAG(int, distinct_nodes, INT32_MAX, "The other nodes repeat the figures of these");
ABSL_FLAG(int, ranks_per_node, 128, "Simulated ranks on each");
ABSL_FLAG(int, regions, 200, "Regions in each rank");
ABSL_FLAG(int, periods, 60, "The job's length");
ABSL_FLAG(absl::Duration, period, absl::Seconds(1), "The period");
ABSL_FLAG(std::vector<std::string>, stragglers, {}, "Ranks that compute half as long again");
ABSL_FLAG(bool, tree, false, "Merge the nodes' windows first, as the tree does");
ABSL_FLAG(bool, simulated_time, false, "Go as fast as the collector acknowledges");
ABSL_FLAG(int, periods_at_once, 1, "Windows in one delivery, to make a long history quickly");
ABSL_FLAG(int, steps_kept, 0,
          "If set, periods that a history of so many steps would merge come in one window");

namespace ranktap::load {
namespace {

// The periods in the window that begins with `period`.
int64_t SpanAt(int64_t period, int64_t periods, int64_t steps_kept) {
  int64_t span = 1;
  while (steps_kept > 0 && period % (8 * span) == 0 && periods - period > (steps_kept + 16) * span)
    span *= 8;
  return span;
}

class Generator {
 public:
  Generator(const Shape& shape, const Home& home)
      : shape_(shape), job_(shape, absl::GetFlag(FLAGS_distinct_nodes)) {
    for (int job = 0; job < absl::GetFlag(FLAGS_jobs); ++job) {
      ids_.push_back(RandomHex(6));
      for (int node = 0; node < shape.nodes; ++node)
        uplinks_.emplace_back(Uplink::Options{home.connection_file(), home.journals(), "simulated",
                                              [this] { waker_.Wake(); }});
    }
  }

  void Run() {
    Send(job_.Start());
    Tell();
    const int periods = absl::GetFlag(FLAGS_periods);
    const absl::Duration pace =
        absl::Nanoseconds(absl::GetFlag(FLAGS_simulated_time) ? 0 : shape_.period_ns);
    const absl::Time start = SteadyNow();
    for (int64_t period = 0; period < periods;) {
      Deliveries deliveries(shape_.nodes);
      const absl::Time due = start + pace * period;
      for (int left = absl::GetFlag(FLAGS_periods_at_once); left > 0 && period < periods; --left) {
        const int64_t span = SpanAt(period, periods, absl::GetFlag(FLAGS_steps_kept));
        job_.AddWindows(period, period + span - 1, absl::GetFlag(FLAGS_tree), deliveries);
        period += span;
      }
      std::exchange(is_asked_, false) ? job_.AddAllSnapshots(v1::Rank::RUNNING, deliveries)
                                      : job_.AddSomeSnapshots(deliveries);
      Send(std::move(deliveries), due, pace);
    }
    Advance(start + pace * periods, true);
    Tell();
    Deliveries last(shape_.nodes);
    job_.AddAllSnapshots(v1::Rank::FINISHED, last);
    Send(std::move(last));
  }

 private:
  // The jobs take turns from `due`, over `spread`. Without that, it waits until all is settled.
  void Send(Deliveries deliveries, absl::Time due = absl::InfinitePast(),
            absl::Duration spread = {}) {
    for (size_t job = 0; job < ids_.size(); ++job) {
      if (spread > absl::ZeroDuration()) Advance(due + spread * job / ids_.size(), false);
      for (int node = 0; node < shape_.nodes; ++node) {
        v1::Delivery& delivery = deliveries[node];
        if (delivery.has_job()) delivery.mutable_job()->set_id(ids_[job]);
        if (job == 0) job_.Beat(node, *delivery.add_heartbeats());
        bytes_ += delivery.ByteSizeLong();
        uplinks_[job * shape_.nodes + node].Send(delivery, SteadyNow());
      }
    }
    if (spread == absl::ZeroDuration()) Advance(due, true);
  }

  void Advance(absl::Time until, bool until_settled) {
    for (;;) {
      bool is_settled = true;
      absl::Time due = SteadyNow() < until ? until : absl::InfiniteFuture();
      for (Uplink& uplink : uplinks_) {
        for (const v1::Receipt& receipt : uplink.Advance(SteadyNow()))
          is_asked_ |= std::ranges::any_of(receipt.commands(), &v1::Command::take_snapshots);
        is_settled &= uplink.IsSettled();
        due = std::min(due, uplink.due());
      }
      if ((is_settled || !until_settled) && SteadyNow() >= until) return;
      // Each round visits every uplink, so with many it lets their news gather.
      absl::SleepFor(absl::Microseconds(10) * uplinks_.size());
      waker_.SleepUntil(due);
    }
  }

  void Tell() const {
    absl::PrintF("{\"job\": \"%s\", \"simulated_ranks\": %d, \"bytes\": %d, \"time\": %.3f}\n",
                 ids_[0], shape_.ranks(), bytes_,
                 absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch()));
    std::fflush(stdout);
  }

  const Shape& shape_;
  SimulatedJob job_;
  std::vector<std::string> ids_;
  Waker waker_;
  std::deque<Uplink> uplinks_;  // By job, and then by node.
  uint64_t bytes_ = 0;
  bool is_asked_ = false;  // For snapshots.
};

int Main() {
  Shape shape{absl::GetFlag(FLAGS_nodes), absl::GetFlag(FLAGS_ranks_per_node),
              absl::GetFlag(FLAGS_regions), absl::ToInt64Nanoseconds(absl::GetFlag(FLAGS_period))};
  bool is_sound =
      shape.period_ns > 0 &&
      std::min({shape.nodes, shape.ranks_per_node, absl::GetFlag(FLAGS_jobs),
                absl::GetFlag(FLAGS_distinct_nodes), absl::GetFlag(FLAGS_periods_at_once)}) > 0;
  for (const std::string& rank : absl::GetFlag(FLAGS_stragglers))
    is_sound &= absl::SimpleAtoi(rank, &shape.stragglers.emplace_back());
  const Home home{absl::GetFlag(FLAGS_home)};
  absl::Status status = ReadConnectionFile(home.connection_file()).status();
  if (!is_sound)
    status = absl::InvalidArgumentError("sizes must be positive, and stragglers rank numbers");
  if (!status.ok()) {
    absl::FPrintF(stderr, "generator: %s; see --helpfull\n", status.message());
    return 2;
  }
  SetUpLibraries();
  RaiseDescriptorLimit();
  Generator(shape, home).Run();
  return 0;
}

}  // namespace
}  // namespace ranktap::load

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  return ranktap::load::Main();
}
