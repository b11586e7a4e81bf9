#include "server/diagnose/examine_slowness.h"

#include <algorithm>
#include <optional>

#include "core/wire/codec.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/findings.h"
#include "server/diagnose/slow.h"
#include "server/diagnose/stack_evidence.h"
#include "server/diagnose/unevenness.h"
#include "server/diagnose/waiting.h"

namespace ranktap::diagnose {
namespace {

// For more, the whole run's sample is too much to read.
constexpr int kFewRanks = 1024;

// Each node's answer to the sample that explains the finding. One is asked for if there is none.
std::vector<v1::Stacks> SampleOf(store::Tables& tables, const JobFacts& known,
                                 const v1::Finding& straggler, bool holds,
                                 std::vector<v1::Command>& commands) {
  const v1::Inspection wanted = SampleFor(straggler, known);
  std::vector<v1::Stacks> sample = tables.ListStacks(known.job.id(), wanted.id());
  if (sample.empty() && holds) *commands.emplace_back().mutable_inspect() = wanted;
  if (known.job.ranks() > kFewRanks) return sample;
  return OwnOrWholeRun(std::move(sample),
                       [&] { return tables.ListStacks(known.job.id(), kWholeRunSample); });
}

void ReadHistory(store::Tables& tables, const v1::Diagnosis& diagnosis, JobFacts& known) {
  const v1::Job& job = known.job;
  known.loads = ReadLoads(tables, job);
  KeepComparable(known.loads, job, diagnosis.findings());
  known.history = store::Overview(tables, job, store::Detail::Summed());
  std::erase_if(known.history, [&](const Step& step) {
    // Most of it must be among the steps that were kept.
    const int64_t end_ns = (step.window.last_period + 1) * job.period_ns();
    int64_t kept_ns = 0;
    for (const LoadStep& load : known.loads)
      kept_ns += std::max<int64_t>(
          std::min(load.end_ns, end_ns) - std::max(load.begin_ns, step.begin_ns), 0);
    return 10 * kept_ns < 9 * (end_ns - step.begin_ns);
  });
  known.vitals_of = [&](std::span<const store::Piece> pieces) {
    return store::ReadVitals(tables, job.id(), pieces, 0, INT32_MAX);
  };
  known.vitals_of_rank = [&](std::span<const store::Piece> pieces, int rank) {
    return store::ReadVitals(tables, job.id(), pieces, rank, rank).ByRank()[{0, rank}];
  };
  known.callers = [&] { return CallerPaths::Of(tables, job); };
  known.profile_of = [&](int rank) {
    const std::vector<v1::Snapshot> snapshots = tables.ListSnapshots(job.id(), rank, 1);
    return snapshots.empty() ? Profile() : DecodeProfile(snapshots[0].rows());
  };
}

// For when the ranks' totals differ in age.
v1::Efficiency EfficiencyOverHistory(const JobFacts& known) {
  const RankTimes times = RankTimes::In(known, Joined(known.loads));
  const double length_ns = times.seconds() * kSecondNs;
  NodeSizes sizes;
  Loads loads;
  for (const v1::Rank& rank : known.ranks) {
    if (times.LoadOf(rank.rank()) < 0) continue;
    ++sizes[rank.node()];
    loads.Add(rank.node(), times.LoadOf(rank.rank()) * length_ns, length_ns);
  }
  return loads.Efficiency(sizes);
}

}  // namespace

std::vector<v1::Command> ExamineSlowness(store::Tables& tables, JobFacts& known,
                                         v1::Diagnosis& diagnosis) {
  ReadHistory(tables, diagnosis, known);
  std::vector<v1::Command> commands;
  known.sample_of = [&](const v1::Finding& straggler, bool holds) {
    return SampleOf(tables, known, straggler, holds, commands);
  };
  Summary rows;
  Figures vitals;
  for (const Step& step : known.history) {
    rows.Merge(step.window.rows);
    vitals.Merge(step.window.Total());
  }
  if (const auto waiting = WaitingOf(diagnosis, rows, known.job.measured_ranks()))
    *known.job.mutable_waiting() = *waiting;
  Ages ages;
  for (const v1::Rank& rank : known.ranks) ages.Add(rank, known.totals_of(rank)[kTime]);
  if (ages.Differ(known.job) && !known.loads.empty() && HasEfficiency(known.job)) {
    *known.job.mutable_efficiency() = EfficiencyOverHistory(known);
    AddHybridEfficiencies(LessSuspensions(vitals), *known.job.mutable_efficiency());
  }

  diagnosis.set_slow_checked_ns(known.now_ns);
  *diagnosis.mutable_vitals() = Encode(LessSuspensions(vitals));
  diagnosis.set_is_even(IsEven(known));
  Record(Sort::kSlow, FindSlow(known), known.now_ns, diagnosis,
         store::FinestSince(known.job) * known.job.period_ns());
  return commands;
}

}  // namespace ranktap::diagnose
