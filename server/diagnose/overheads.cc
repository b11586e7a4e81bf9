// Time that goes neither into the work nor into waiting for it: for a core, and on small messages.

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/text/text.h"
#include "core/wire/observed.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/layout.h"
#include "server/diagnose/slow.h"

namespace ranktap::diagnose {
namespace {

// The kernel's count of time spent ready to run tells a rank that lacks a core from one that
// sleeps.
// A rank that would only have waited in MPI loses nothing by it, so the cost is that of the rank
// whose work it delays most.
Findings FindBinding(const JobFacts& known) {
  constexpr double kStarved = 2.5 * kLeastShare;
  std::vector<int> starved;
  const v1::Rank* worst = nullptr;
  Figures worst_totals;
  double most_delay = -1;
  double heaviest_load = 0;
  for (const v1::Rank& rank : known.ranks) {
    const Figures totals = LessSuspensions(known.totals_of(rank));
    if (!KnowsMpiTime(totals)) return {};
    const double load =
        static_cast<double>(UsefulTime(totals)) / std::max(totals.Number(kTime), 1.0);
    heaviest_load = std::max(heaviest_load, load);
    if (totals.Number(kQueueTime) < std::max(kLeastCostNs, kStarved * totals.Number(kTime)))
      continue;
    starved.push_back(rank.rank());
    if (load * totals.Number(kQueueTime) <= most_delay) continue;
    most_delay = load * totals.Number(kQueueTime);
    worst = &rank;
    worst_totals = totals;
  }
  const double cost_ns = heaviest_load > 0 ? most_delay / heaviest_load : 0;
  if (worst == nullptr ||
      cost_ns < std::max(kLeastCostNs, kLeastShare * worst_totals.Number(kTime)))
    return {};

  const v1::Resources& resources = worst->resources();
  const auto own_cores = std::ssize(CoresOf(*worst));
  std::set<int> used;
  int sharing = 0;
  int their_threads = 0;
  for (const v1::Rank& rank : known.ranks) {
    if (rank.node() != worst->node()) continue;
    used.merge(CoresOf(rank));
    if (rank.resources().cores() != resources.cores()) continue;
    ++sharing;
    their_threads += rank.resources().working_threads();
  }
  const auto idle = resources.node_cores() - std::ssize(used);
  const std::string cores =
      absl::StrCat(own_cores == 1 ? "core " : "cores ", resources.cores(), " of ", worst->node());
  const std::string spare = idle > 0 ? absl::StrCat(", while the job leaves ", idle, " of its ",
                                                    resources.node_cores(), " cores unused")
                                     : "";
  // MPI libraries bring threads that mostly sleep, so it is their CPU time that shows busy ones.
  const bool has_busy_threads =
      resources.threads() > own_cores &&
      worst_totals.Number(kCpuTime) >
          0.8 * static_cast<double>(own_cores) * worst_totals.Number(kTime);
  const bool is_throttled = 2 * worst_totals[kThrottledTime] > worst_totals[kQueueTime];
  const std::string cause =
      is_throttled          ? "a limit on the CPU time of its cgroup holds it back"
      : sharing > own_cores ? absl::StrCat(sharing, " ranks share ", cores, spare)
      : sharing > 1 && their_threads > own_cores
          ? absl::StrCat(sharing, " ranks with ", their_threads, " working threads in all share ",
                         cores, spare)
      : resources.working_threads() > own_cores
          ? absl::StrCat("the ", resources.working_threads(), " working threads of rank ",
                         worst->rank(), " share ", cores, spare)
      : has_busy_threads ? absl::StrCat("the ", resources.threads(), " threads of rank ",
                                        worst->rank(), " share ", cores, spare)
                         : absl::StrCat("other processes use ", cores);
  v1::Finding finding = MakeFinding(
      v1::Finding::BINDING, starved,
      absl::StrCat(Who(known, starved), Verb(starved, " has", " have"),
                   " had to wait for a free processor core, at a cost of up to ",
                   FormatTime(cost_ns), ": ", cause),
      "Give each rank and thread a core of its own: see the launcher's --bind-to, --map-by or "
      "--cpus-per-task, and OMP_NUM_THREADS.");
  finding.add_evidence(absl::StrCat(
      "rank ", worst->rank(), " had ", FormatTime(worst_totals[kCpuTime]), " of CPU time in ",
      FormatTime(worst_totals[kTime]), ", and was ready to run without a core for ",
      FormatShare(worst_totals[kQueueTime], worst_totals[kTime]), " of that time"));
  finding.set_cost_ns(static_cast<int64_t>(cost_ns));
  const auto is_starved = [](const LoadStep& step) { return step.queued >= kStarved / 2; };
  if (const auto first = std::ranges::find_if(known.loads, is_starved);
      first != known.loads.end()) {
    const auto last = std::find_if(known.loads.rbegin(), known.loads.rend(), is_starved);
    finding.set_begin_ns(first->begin_ns);
    finding.set_end_ns(last - known.loads.rbegin() < 5 ? 0 : last->end_ns);
  }
  return {finding};
}

// Even the rank that is in MPI least must lose the time, or it is only waiting for work.
Findings FindSmallMessages(const JobFacts& known) {
  constexpr double kSmallBytes = 1024;
  constexpr double kManyPerSecond = 10'000;
  Summary rows;
  double rank_time_ns = 0;
  for (const Step& step : known.history) {
    rows.Merge(step.window.rows);
    rank_time_ns += step.window.Total().Number(kTime);
  }
  Figures sent;
  const v1::Path* busiest = nullptr;
  uint64_t most = 0;
  for (const auto& [key, spreads] : rows.rows()) {
    const v1::Path& path = store::PathOf(known.paths, key.path);
    if (path.kind() != v1::KIND_FUNCTION || !path.name().starts_with("MPI_") ||
        spreads[kSentMessages].total == 0)
      continue;
    for (Metric metric : {kSentMessages, kSentBytes}) sent.Add(metric, spreads[metric].total);
    if (spreads[kSentMessages].total > most) busiest = &path;
    most = std::max(most, spreads[kSentMessages].total);
  }
  if (known.loads.empty()) return {};
  const LoadStep whole = Joined(known.loads);
  const double length_ns = whole.seconds * kSecondNs;
  const double least_in_mpi = whole.least_in_mpi * length_ns;
  const double rate = sent.Number(kSentMessages) * kSecondNs / std::max(rank_time_ns, 1.0);
  const double size = sent.Number(kSentBytes) / sent.Number(kSentMessages);
  if (busiest == nullptr || size >= kSmallBytes || rate < kManyPerSecond ||
      least_in_mpi < std::max(kLeastCostNs, 2 * kLeastShare * length_ns))
    return {};
  v1::Finding finding = MakeFinding(
      v1::Finding::SMALL_MESSAGES, {},
      absl::StrCat("many small messages cost up to ", FormatTime(least_in_mpi),
                   ": each rank sends ", FormatNumber(rate), " a second, of ", FormatBytes(size),
                   " on average and mostly by ", ValidUtf8(busiest->name()),
                   ", and none spends less than ", FormatShare(least_in_mpi, length_ns),
                   " of its time in MPI"),
      "Pack what goes to one peer into fewer, larger messages. The report's call sites show where "
      "they are sent.");
  finding.add_evidence(absl::StrCat(Plural(sent[kSentMessages], "message"), " carried ",
                                    FormatBytes(sent[kSentBytes])));
  finding.set_cost_ns(static_cast<int64_t>(least_in_mpi));
  return {finding};
}

}  // namespace

SlowRules OverheadRules() { return {FindBinding, FindSmallMessages}; }

}  // namespace ranktap::diagnose
