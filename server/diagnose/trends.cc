// Where a job is heading: its pace, its memory and its time limit.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

#include "absl/strings/str_cat.h"
#include "core/model/path.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "server/diagnose/pulse.h"
#include "server/diagnose/slow.h"

namespace ranktap::diagnose {
namespace {

using Steps = std::span<const Step>;

constexpr size_t kLeastSteps = 5;  // On each side of a change.

// The first step has the start-up, and the last may be a part of one.
Steps WholeSteps(const JobFacts& known) {
  return known.history.size() < 3 ? Steps()
                                  : Steps(known.history).subspan(1, known.history.size() - 2);
}

// A row's metric, or for path zero the vitals', summed over ranks and steps.
double Sum(Steps steps, uint64_t path, Metric metric) {
  double sum = 0;
  for (const Step& step : steps) {
    if (const Spreads* row = step.window.rows.Find({path}))
      sum += NumberIn((*row)[metric].total, metric);
    for (size_t i = 0; path == 0 && i < step.window.vitals.rows().size(); ++i)
      sum += step.window.vitals.rows()[i].cells.Number(metric);
  }
  return sum;
}

// Something that the program does once a step, or a fixed number of times.
struct Pulse {
  std::string name;
  std::vector<double> rates;  // Per rank and second, in each step.
};

// Its own word on its progress; or else the site that marks its main loop; or else the region that
// it spends most time in, among those that it enters in every step.
std::optional<Pulse> PulseOf(const JobFacts& known, Steps steps) {
  const auto is_in_all = [&](uint64_t path) {
    return std::ranges::all_of(steps, [&](const Step& step) {
      return Sum({&step, 1}, path, kCalls) > 0;
    });
  };
  if (const uint64_t progress = PathId(0, PathKind::kValue, kProgressName); is_in_all(progress)) {
    Pulse pulse{"units of progress"};
    const auto done = [&](size_t i) {
      return NumberIn((*steps[i].window.rows.Find({progress}))[kValue].max, kValue);
    };
    for (size_t i = 1; i < steps.size(); ++i)
      pulse.rates.push_back((done(i) - done(i - 1)) * kSecondNs /
                            static_cast<double>(steps[i].begin_ns - steps[i - 1].begin_ns));
    pulse.rates.insert(pulse.rates.begin(), pulse.rates.front());
    return pulse;
  }
  const std::vector<LoopSite> sites = LoopSites(known.history, known.paths);
  if (const LoopSite* site = MainLoop(sites, known.job)) {
    Pulse pulse{"calls of " + site->name};
    for (const Step& step : steps) {
      const Figures* calls = step.window.sites.Find({site->id});
      pulse.rates.push_back(calls == nullptr ? 0 : CallsPerSecond(*calls));
    }
    return pulse;
  }
  std::pair<double, uint64_t> best;
  for (const auto& [key, spreads] : steps.front().window.rows.rows()) {
    if (store::PathOf(known.paths, key.path).kind() == v1::KIND_REGION && is_in_all(key.path))
      best = std::max(best, {Sum(steps, key.path, kTime), key.path});
  }
  if (best.second == 0) return std::nullopt;
  Pulse pulse{"calls of " +
              ValidUtf8(store::PathOf(known.paths, best.second).name().substr(0, 100))};
  for (const Step& step : steps)
    pulse.rates.push_back(Sum({&step, 1}, best.second, kCalls) * kSecondNs /
                          std::max(Sum({&step, 1}, 0, kTime), 1.0));
  return pulse;
}

double Quantile(std::span<const double> values, double quantile) {
  std::vector<double> sorted(values.begin(), values.end());
  std::sort(sorted.begin(), sorted.end());
  return sorted[static_cast<size_t>(std::round(quantile * static_cast<double>(sorted.size() - 1)))];
}

// Where the rates fall into two levels most cleanly.
size_t ChangeIn(std::span<const double> rates) {
  std::pair<double, size_t> best = {-1, kLeastSteps};
  const auto mean = [](std::span<const double> part) {
    return std::accumulate(part.begin(), part.end(), 0.0) / static_cast<double>(part.size());
  };
  for (size_t at = kLeastSteps; at + kLeastSteps <= rates.size(); ++at)
    best = std::max(best, {(mean(rates.first(at)) - mean(rates.subspan(at))) *
                               std::sqrt(at * (rates.size() - at)),
                           at});
  return best.second;
}

// The region or function whose time for each pulse has grown most, given how the pulse has slowed.
std::string WhatGrew(const JobFacts& known, Steps before, Steps after, double slowing) {
  const auto growth = [&](auto time_in) {
    return time_in(after) / Sum(after, 0, kTime) * slowing -
           time_in(before) / Sum(before, 0, kTime);
  };
  std::pair<double, std::string> most;
  for (const auto& row : after.back().window.rows.rows()) {
    const uint64_t id = row.key.path;
    const v1::Path& path = store::PathOf(known.paths, id);
    if (path.kind() == v1::KIND_FUNCTION)
      most = std::max(most, {growth([&](Steps steps) { return Sum(steps, id, kTime); }),
                             ValidUtf8(path.name())});
    if (path.kind() != v1::KIND_REGION) continue;
    const double grown = growth([&](Steps steps) {
      return Sum(steps, id, kSelfTime) - Sum(steps, id, kMpiTime) - Sum(steps, id, kIoTime);
    });
    most = std::max(most, {grown, id == RootId() ? "computing" : RegionPath(known.paths, id)});
  }
  return most.second;
}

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

std::optional<v1::Finding> FindSlowdown(const JobFacts& known) {
  const Steps steps = WholeSteps(known);
  const std::optional<Pulse> pulse =
      steps.size() < 2 * kLeastSteps ? std::nullopt : PulseOf(known, steps);
  if (!pulse) return std::nullopt;
  const size_t at = ChangeIn(pulse->rates);
  const auto before = std::span(pulse->rates).first(at);
  const auto after = std::span(pulse->rates).subspan(at);
  const double was = Quantile(before, 0.5);
  const double is = Quantile(after, 0.5);
  const double cost_ns = (1 - is / was) * static_cast<double>(known.now_ns - steps[at].begin_ns);
  if (!(is > 0 && is < 0.75 * was) || Quantile(after, 0.8) >= Quantile(before, 0.2) ||
      after.back() > 0.9 * was || cost_ns < kLeastCostNs)
    return std::nullopt;
  // Where the mix of calls has changed, the program has merely gone on to another phase.
  const auto messages = [](Steps part) {
    return Sum(part, 0, kSentMessages) / Sum(part, 0, kTime);
  };
  const double fewer_messages = messages(steps.first(at)) / messages(steps.subspan(at));
  if (pulse->name != "units of progress" && !std::isnan(fewer_messages) &&
      !(std::abs(fewer_messages * is / was - 1) < 0.3))
    return std::nullopt;

  const std::string what = WhatGrew(known, steps.first(at), steps.subspan(at), was / is);
  v1::Finding finding = MakeFinding(
      v1::Finding::SLOWDOWN, {},
      absl::StrCat("since ", FormatTime(steps[at].begin_ns), " into the run, the job has gone at ",
                   FormatShare(is, was), " of its earlier speed",
                   what.empty() ? "" : "; the extra time is mostly in ", what),
      "If the work has not grown, look at what changed then: a node, the network or the file "
      "system.");
  finding.add_evidence(absl::StrCat(pulse->name, " a second: ", FormatNumber(was), " before, ",
                                    FormatNumber(is), " since"));
  finding.set_begin_ns(steps[at].begin_ns);
  finding.set_cost_ns(static_cast<int64_t>(cost_ns));
  return finding;
}

// Growth must hold in each third of the run's latter half, which start-up and a single step do not.
std::optional<v1::Finding> FindMemoryGrowth(const JobFacts& known) {
  const Steps steps = WholeSteps(known).last(WholeSteps(known).size() / 2);
  if (steps.size() < kLeastSteps || known.job.running_ranks() == 0) return std::nullopt;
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
    const Profile vitals = known.vitals_of({marks[i], 1}, kAllRanks);
    for (size_t r = 0; r < peaks.size(); ++r) {
      const Figures* own = vitals.Find({0, known.ranks[r].rank()});
      peaks[r][i] = own == nullptr ? NAN : own->Number(kPeakRss);
    }
  }
  for (size_t r = 0; r < peaks.size(); ++r) {
    const v1::Rank& rank = known.ranks[r];
    Pool& pool = pools[{rank.node(), rank.resources().memory_pool()}];
    pool.limit = static_cast<double>(rank.resources().memory_limit_bytes());
    for (int i = 0; i < 4; ++i) pool.used[i] += peaks[r][i];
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
        absl::StrCat("the memory of ", Who(known, growing), " on ", where.first, " grows by ",
                     FormatBytes(slope * 60 * kSecondNs), " a minute, and will reach the limit of ",
                     FormatBytes(pool.limit), " in about ", FormatTime(left_ns)),
        "Write a checkpoint in time, and look for a leak: requests, datatypes and communicators "
        "must be freed too. `--gauges memory` names the region.");
    soonest->add_evidence(absl::StrCat("the ranks under that limit had ", FormatBytes(pool.used[0]),
                                       " at ", FormatTime(marks[0]->begin_ns), " and ",
                                       FormatBytes(pool.used[3]), " at ",
                                       FormatTime(marks[3]->begin_ns)));
    soonest->set_begin_ns(marks[0]->begin_ns);
    soonest->set_cost_ns(known.now_ns + static_cast<int64_t>(left_ns));
  }
  return soonest;
}

std::optional<v1::Finding> FindTimeLimit(const JobFacts& known) {
  const v1::Job& job = known.job;
  const v1::Progress& progress = job.progress();
  if (!job.scheduler().has_limit_time() || progress.remaining_ns() == 0 ||
      job.running_ranks() == 0 || known.history.size() < kLeastSteps)
    return std::nullopt;
  const int64_t left_ns =
      std::max<int64_t>(absl::ToInt64Nanoseconds(FromProto(job.scheduler().limit_time()) -
                                                 FromProto(job.update_time())),
                        0);
  if (progress.remaining_ns() <= left_ns) return std::nullopt;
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
  return finding;
}

}  // namespace

SlowRules TrendRules() { return {FindSlowdown, FindMemoryGrowth, FindTimeLimit}; }

}  // namespace ranktap::diagnose
