// Where a job is heading: its memory and its time limit.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "absl/strings/str_cat.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "server/diagnose/slow.h"

namespace ranktap::diagnose {
namespace {

using Steps = std::span<const Step>;

constexpr size_t kLeastTrendSteps = 5;

// How long the job has left, by its own word or its time limit; or else a day.
double HorizonNs(const v1::Job& job) {
  double horizon = job.progress().remaining_ns() > 0
                       ? static_cast<double>(job.progress().remaining_ns())
                       : INFINITY;
  if (job.scheduler().has_limit_time())
    horizon = std::min(horizon, absl::ToDoubleNanoseconds(FromProto(job.scheduler().limit_time()) -
                                                          FromProto(job.update_time())));
  return std::isinf(horizon) ? 86'400.0 * kSecondNs : horizon;
}

// The memory that a rank draws on: its cgroup's or its node's, or else that of its fullest GPU.
struct Store {
  uint64_t id = 0;  // On its node.
  double limit = 0;
};

Store StoreOf(const v1::Rank& rank, Metric peak) {
  if (peak == kPeakRss)
    return {rank.resources().memory_pool(),
            static_cast<double>(rank.resources().memory_limit_bytes())};
  const auto fullest = std::ranges::max_element(rank.gpus(), {}, [](const v1::Gpu& gpu) {
    return gpu.is_used() ? gpu.peak_memory_bytes() : 0;
  });
  if (fullest == rank.gpus().end() || !fullest->is_used()) return {UINT64_MAX};
  return {static_cast<uint64_t>(fullest->number()), static_cast<double>(fullest->memory_bytes())};
}

// Growth must hold in each third of the run's latter half, which start-up and a single step do not.
Findings GrowthOf(const JobFacts& known, Metric peak) {
  const bool is_gpu = peak == kPeakGpuMemory;
  const Steps steps = WholeSteps(known).last(WholeSteps(known).size() / 2);
  if (steps.size() < kLeastTrendSteps || known.job.running_ranks() == 0) return {};
  const Step* marks[] = {&steps.front(), &steps[steps.size() / 3], &steps[2 * steps.size() / 3],
                         &steps.back()};
  struct Pool {
    double limit = 0;
    double used[4] = {};
    std::vector<std::pair<double, int>> growth;  // And the rank.
  };
  std::map<std::pair<std::string, uint64_t>, Pool> pools;
  std::vector<std::array<double, 4>> peaks(known.ranks.size());
  for (int i = 0; i < 4; ++i) {
    const Profile vitals = known.vitals_of(marks[i]->pieces).ByRank();
    for (size_t r = 0; r < peaks.size(); ++r) {
      const Figures* own = vitals.Find({0, known.ranks[r].rank()});
      peaks[r][i] = own == nullptr ? NAN : own->Number(peak);
    }
  }
  for (size_t r = 0; r < peaks.size(); ++r) {
    const v1::Rank& rank = known.ranks[r];
    const Store store = StoreOf(rank, peak);
    Pool& pool = pools[{rank.node(), store.id}];
    pool.limit = store.limit;
    // Each rank's figure is of the whole GPU.
    for (int i = 0; i < 4; ++i) pool.used[i] = peaks[r][i] + (is_gpu ? 0 : pool.used[i]);
    pool.growth.emplace_back(peaks[r][3] - peaks[r][0], rank.rank());
  }
  std::optional<v1::Finding> soonest;
  double soonest_ns = HorizonNs(known.job);
  for (const auto& [where, pool] : pools) {
    double slope = INFINITY;  // In bytes a nanosecond.
    for (int i = 1; i < 4; ++i)
      slope = std::min((pool.used[i] - pool.used[i - 1]) /
                           static_cast<double>(marks[i]->begin_ns - marks[i - 1]->begin_ns),
                       slope);
    const double grown = pool.used[3] - pool.used[0];
    const double left_ns = std::max(pool.limit - pool.used[3], 0.0) / slope;
    // A short history says little of a far future.
    if (!(slope > 0 && grown >= 0.02 * pool.used[3] && pool.limit > 0 && left_ns < soonest_ns &&
          left_ns < 100 * static_cast<double>(known.now_ns)))
      continue;
    soonest_ns = left_ns;
    std::vector<int> growing;
    for (const auto& [growth, rank] : pool.growth) {
      if (growth >= grown / static_cast<double>(2 * pool.growth.size())) growing.push_back(rank);
    }
    soonest = MakeFinding(
        v1::Finding::MEMORY, growing,
        absl::StrCat("the memory of ",
                     is_gpu ? absl::StrCat("GPU ", where.second) : Who(known, growing), " on ",
                     where.first, " grows by ", FormatBytes(slope * 60 * kSecondNs),
                     " a minute, and will reach the limit of ", FormatBytes(pool.limit),
                     " in about ", FormatTime(left_ns)),
        is_gpu ? "Write a checkpoint in time, and look for memory on the device that is never "
                 "freed, or for a cache that grows."
               : "Write a checkpoint in time, and look for a leak: requests, datatypes and "
                 "communicators "
                 "must be freed too. `--gauges memory` names the region.");
    soonest->add_evidence(
        absl::StrCat(is_gpu ? "that GPU had " : "the ranks under that limit had ",
                     FormatBytes(pool.used[0]), " at ", FormatTime(marks[0]->begin_ns), " and ",
                     FormatBytes(pool.used[3]), " at ", FormatTime(marks[3]->begin_ns)));
    soonest->set_begin_ns(marks[0]->begin_ns);
    soonest->set_cost_ns(known.now_ns + static_cast<int64_t>(left_ns));
  }
  return soonest ? Findings{*soonest} : Findings();
}

// Whichever runs out first.
Findings FindMemoryGrowth(const JobFacts& known) {
  Findings of_host = GrowthOf(known, kPeakRss);
  Findings of_gpu = known.job.gpus() > 0 ? GrowthOf(known, kPeakGpuMemory) : Findings();
  return of_gpu.empty() || (!of_host.empty() && of_host[0].cost_ns() < of_gpu[0].cost_ns())
             ? of_host
             : of_gpu;
}

Findings FindTimeLimit(const JobFacts& known) {
  const v1::Job& job = known.job;
  const v1::Progress& progress = job.progress();
  if (!job.scheduler().has_limit_time() || progress.remaining_ns() == 0 ||
      job.running_ranks() == 0 || known.history.size() < kLeastTrendSteps)
    return {};
  const int64_t left_ns =
      std::max<int64_t>(absl::ToInt64Nanoseconds(FromProto(job.scheduler().limit_time()) -
                                                 FromProto(job.update_time())),
                        0);
  if (progress.remaining_ns() <= left_ns) return {};
  const double reached =
      progress.done() + progress.per_second() * static_cast<double>(left_ns) / kSecondNs;
  v1::Finding finding = MakeFinding(
      v1::Finding::TIME_LIMIT, {},
      absl::StrCat("at this rate the job needs ", FormatTime(progress.remaining_ns()),
                   " more, but its time limit comes in ", FormatTime(left_ns), ", when it will be ",
                   FormatShare(reached, progress.total()), " done"),
      "Have it write a checkpoint before then, or ask for the limit to be raised.");
  finding.add_evidence(absl::StrCat(FormatNumber(progress.done()), " of ",
                                    FormatNumber(progress.total()), " done, at ",
                                    FormatNumber(progress.per_second()), " a second"));
  finding.set_begin_ns(known.now_ns);
  finding.set_cost_ns(known.now_ns + left_ns);
  return {finding};
}

}  // namespace

SlowRules TrendRules() { return {FindMemoryGrowth, FindTimeLimit}; }

}  // namespace ranktap::diagnose
