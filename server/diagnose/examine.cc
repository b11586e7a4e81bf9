#include "server/diagnose/examine.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/crash.h"
#include "server/diagnose/ending.h"
#include "server/diagnose/examine_hangs.h"
#include "server/diagnose/examine_slowness.h"
#include "server/diagnose/findings.h"
#include "server/diagnose/verdict.h"
#include "server/store/rosters.h"

namespace ranktap::diagnose {
namespace {

bool IsSuspended(const JobFacts& known) {
  absl::flat_hash_set<std::string> suspended;
  for (const Node& node : known.nodes) {
    if (node.heartbeat.is_suspended()) suspended.insert(node.heartbeat.name());
  }
  return known.job.state() == v1::Job::RUNNING && !suspended.empty() &&
         std::ranges::all_of(known.ranks, [&](const v1::Rank& rank) {
           return rank.state() != v1::Rank::RUNNING || suspended.contains(rank.node());
         });
}

// Leaves the other fields of `current`, which commits may have changed meanwhile.
template <class Message>
void CopyChangedFields(const Message& before, Message after, Message& current) {
  google::protobuf::util::MessageDifferencer differencer;
  std::vector<const google::protobuf::FieldDescriptor*> changed;
  for (int i = 0; i < Message::descriptor()->field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = Message::descriptor()->field(i);
    if (!differencer.CompareWithFields(before, after, {field}, {field})) changed.push_back(field);
  }
  Message::GetReflection()->SwapFields(&current, &after, changed);
}

}  // namespace

Examination Examine(store::Tables& tables, const v1::Job& job, size_t running_jobs) {
  Examination found{.job_before = job, .diagnosis_before = tables.GetDiagnosis(job.id())};
  v1::Diagnosis& diagnosis = found.diagnosis = found.diagnosis_before;
  JobFacts known;
  known.ranks.reserve(job.measured_ranks() + job.observed_ranks());
  store::ForEachDetail(tables, job,
                       [&](v1::Rank& rank) { known.ranks.push_back(std::move(rank)); });
  const store::Vitals totals = store::ReadRankTotals(tables, job);
  known.totals_of = [&](const v1::Rank& rank) { return totals.Of(rank.rank()); };
  found.settled_ranks = SettleUnseenRanks(job, known.ranks);
  Assess(known.ranks, known.job = job, known.totals_of);
  const bool has_ended = !known.ranks.empty() && known.job.running_ranks() == 0;
  known.now_ns = has_ended ? known.job.duration_ns() : job.periods() * job.period_ns();
  const int64_t pause_ns = std::max({std::min(known.now_ns / 50, 60 * kSecondNs), 2 * kSecondNs,
                                     static_cast<int64_t>(running_jobs) * kSecondNs / 4});
  const bool is_slowness_due = has_ended || known.now_ns >= diagnosis.slow_checked_ns() + pause_ns;

  known.nodes = NodesOf(tables, job);
  known.job.set_is_suspended(IsSuspended(known));
  const bool is_aborted = known.job.state() == v1::Job::ABORTED;
  if (HasStandings(known) || is_aborted || is_slowness_due) known.paths = tables.GetPaths(job.id());
  found.stacks = ExamineHangs(tables, known, is_slowness_due, diagnosis);
  const std::optional<v1::Finding> crash = FindCrash(known, OpenHang(diagnosis) != nullptr);
  Record(Sort::kCrash, crash ? Findings{*crash} : Findings(), known.now_ns, diagnosis);
  diagnosis.set_stuck_checked_ns(known.now_ns);
  if (is_slowness_due) found.commands = ExamineSlowness(tables, known, diagnosis);

  // The launcher, or Slurm, may be about to kill the other ranks with their agents.
  if (is_aborted && job.state() != v1::Job::ABORTED)
    found.commands.emplace_back().set_take_snapshots(true);

  known.job.set_is_superseded(
      known.job.state() == v1::Job::DETACHED &&
      std::ranges::any_of(known.ranks, &v1::Rank::is_superseded) &&
      std::ranges::none_of(diagnosis.findings(), IsHang, &v1::Finding::kind));
  known.job.set_findings(LastId(diagnosis));
  known.job.set_verdict(VerdictOf(known, diagnosis));
  found.job = std::move(known.job);
  return found;
}

void Examination::Keep(store::Tables& tables, v1::Job& current) const {
  CopyChangedFields(job_before, job, current);
  for (const v1::Rank& rank : settled_ranks) tables.AmendRank(job.id(), rank);
  if (job.state() != job_before.state()) tables.HurryBlocks(job.id());
  v1::Diagnosis stored = tables.GetDiagnosis(job.id());
  CopyChangedFields(diagnosis_before, diagnosis, stored);
  tables.PutDiagnosis(job.id(), stored);
  for (const v1::Stacks& each : stacks) tables.PutStacks(job.id(), each);
}

}  // namespace ranktap::diagnose
