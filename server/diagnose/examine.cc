#include "server/diagnose/examine.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/crash.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/ending.h"
#include "server/diagnose/findings.h"
#include "server/diagnose/slow.h"
#include "server/diagnose/stack_evidence.h"
#include "server/diagnose/stuck.h"
#include "server/diagnose/waiting.h"

namespace ranktap::diagnose {
namespace {

// For more, the whole run's sample is too much to read.
constexpr int kFewRanks = 1024;

// Each node's answer to the sample that explains the finding, which is asked for if there is none.
std::vector<v1::Stacks> SampleOf(store::Tables& tables, const JobFacts& known,
                                 const v1::Finding& straggler, std::vector<v1::Command>& commands) {
  const v1::Inspection wanted = SampleFor(straggler, known);
  std::vector<v1::Stacks> sample = tables.ListStacks(known.job.id(), wanted.id());
  if (!sample.empty()) return sample;
  *commands.emplace_back().mutable_inspect() = wanted;
  return known.job.ranks() <= kFewRanks ? tables.ListStacks(known.job.id(), kWholeRunSample)
                                        : sample;
}

std::vector<v1::Command> ExamineSlowness(store::Tables& tables, JobFacts& known,
                                         v1::Diagnosis& diagnosis) {
  known.history = store::Overview(tables, known.job, store::Detail::Summed());
  known.vitals_of = [&](std::span<const Step> steps, int rank) {
    std::vector<store::Piece> pieces;
    for (const Step& step : steps)
      pieces.insert(pieces.end(), step.pieces.begin(), step.pieces.end());
    return store::ReadVitals(tables, known.job.id(), pieces, std::max(rank, 0),
                             rank == kAllRanks ? INT32_MAX : rank)
        .ByRank();
  };
  known.profile_of = [&](int rank) {
    const std::vector<v1::Snapshot> snapshots = tables.ListSnapshots(known.job.id(), rank, 1);
    return snapshots.empty() ? Profile() : DecodeProfile(snapshots[0].rows());
  };
  // A suspension is no slowness.
  for (v1::Rank& rank : known.ranks) {
    if (rank.totals().contains(NameOf(kSuspendedTime)))
      *rank.mutable_totals() = Encode(LessSuspensions(Decode(rank.totals())));
  }
  std::erase_if(known.history,
                [](const Step& step) { return step.window.Total()[kSuspendedTime] > 0; });
  Summary rows;
  for (const Step& step : known.history) rows.Merge(step.window.rows);
  if (const auto waiting = WaitingOf(diagnosis, rows, known.job.measured_ranks()))
    *known.job.mutable_waiting() = *waiting;
  diagnosis.set_slow_checked_ns(known.now_ns);
  // In a hang, one rank seems to do all the work.
  if (OpenHang(diagnosis) != nullptr || known.job.is_suspended()) return {};

  std::vector<v1::Command> commands;
  Findings findings = FindSlow(known);
  for (v1::Finding& finding : findings) {
    if (finding.kind() != v1::Finding::STRAGGLER) continue;
    const std::vector<v1::Stacks> sample = SampleOf(tables, known, finding, commands);
    if (!sample.empty()) finding.set_inspection(sample[0].inspection().id());
    Explain(finding, sample);
  }
  Record(Sort::kSlow, std::move(findings), known.now_ns, diagnosis);
  return commands;
}

// What held when the job was last heard, provided that no rank was seen to die. A collector that
// reads journals may learn that a job is over before it learns that it hung.
Findings StuckWhenLastHeard(JobFacts known) {
  for (v1::Rank& rank : known.ranks) {
    if (rank.end_is_unseen()) rank.set_state(v1::Rank::RUNNING);
    if (rank.state() == v1::Rank::DIED) return {};
  }
  known.job.set_running_ranks(known.job.unseen_ranks());
  return FindStuck(known);
}

// Heartbeats pass, so their stacks are copied to each hang that holds.
std::vector<v1::Stacks> StacksOfHangs(const JobFacts& known, v1::Diagnosis& diagnosis) {
  std::vector<v1::Stacks> all;
  for (v1::Finding& finding : *diagnosis.mutable_findings()) {
    if (!IsHang(finding.kind()) || finding.end_ns() != 0) continue;
    for (const Node& node : known.nodes) {
      if (!node.heartbeat.has_stacks()) continue;
      v1::Stacks& stacks = all.emplace_back(node.heartbeat.stacks());
      finding.set_inspection(Mix(Hash("hang"), finding.id()));
      stacks.mutable_inspection()->set_id(finding.inspection());
      stacks.mutable_inspection()->set_kind(v1::Inspection::STACKS);
      stacks.mutable_inspection()->set_cause(v1::Inspection::FINDING);
      stacks.mutable_inspection()->set_begin_ns(known.now_ns);
    }
  }
  return all;
}

// A hang says more than the signal that ended it, though less than a rank's own death.
void PutHangFirst(const JobFacts& known, const v1::Diagnosis& diagnosis, v1::Job& job) {
  const v1::Finding* hang = OpenHang(diagnosis);
  if (hang == nullptr) return;
  const std::string text =
      absl::AsciiStrToLower(hang->text().substr(0, 1)) + hang->text().substr(1);
  if (job.state() == v1::Job::RUNNING) job.set_verdict("Stuck: " + text);
  if (job.state() == v1::Job::ABORTED && std::ranges::none_of(diagnosis.findings(), IsOwnCrash))
    job.set_verdict("Aborted while stuck: " + text + WhatIsMissing(job, known.ranks));
}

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

// Until that is a finding, the shares of time alone would read as if all were well.
void TellOfStandstill(const JobFacts& known, v1::Job& job) {
  int standing = 0;
  int64_t idle_ns = INT64_MAX;
  for (const Node& node : known.nodes) {
    for (const v1::Standing& each : node.heartbeat.standings()) {
      ++standing;
      idle_ns = std::min(idle_ns, each.idle_ns());
    }
  }
  if (job.state() == v1::Job::RUNNING && job.ranks() > 1 && standing >= job.running_ranks() &&
      standing > 0 && idle_ns >= 3 * kSecondNs)
    job.set_verdict(absl::StrCat("No rank has begun or ended an MPI call for ", FormatTime(idle_ns),
                                 ". ", job.verdict()));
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
  JobFacts known{.ranks = tables.ListRanks(job.id(), 0, job.ranks())};
  found.settled_ranks = SettleUnseenRanks(job, known.ranks);
  Assess(known.ranks, known.job = job);
  const bool has_ended = !known.ranks.empty() && known.job.running_ranks() == 0;
  known.now_ns = has_ended ? known.job.duration_ns() : job.periods() * job.period_ns();
  const int64_t pause_ns = std::max({std::min(known.now_ns / 50, 60 * kSecondNs), 2 * kSecondNs,
                                     static_cast<int64_t>(running_jobs) * kSecondNs / 4});
  const bool is_slowness_due = has_ended || known.now_ns >= diagnosis.slow_checked_ns() + pause_ns;

  known.nodes = NodesOf(tables, job);
  known.job.set_is_suspended(IsSuspended(known));
  const bool has_standings = std::ranges::any_of(
      known.nodes, [](const Node& node) { return !node.heartbeat.standings().empty(); });
  const bool is_aborted = known.job.state() == v1::Job::ABORTED;
  if (has_standings || is_aborted || is_slowness_due) known.paths = tables.GetPaths(job.id());
  // What held when a job died stays as it was.
  if (!is_aborted) {
    Record(Sort::kStuck, has_ended || known.job.is_suspended() ? Findings() : FindStuck(known),
           known.now_ns, diagnosis);
    found.stacks = StacksOfHangs(known, diagnosis);
  } else if (has_standings && OpenHang(diagnosis) == nullptr) {
    if (Findings stuck = StuckWhenLastHeard(known); !stuck.empty())
      Record(Sort::kStuck, std::move(stuck), known.now_ns, diagnosis);
    found.stacks = StacksOfHangs(known, diagnosis);
  }
  const std::optional<v1::Finding> crash = FindCrash(known, OpenHang(diagnosis) != nullptr);
  Record(Sort::kCrash, crash ? Findings{*crash} : Findings(), known.now_ns, diagnosis);
  diagnosis.set_stuck_checked_ns(known.now_ns);
  if (is_slowness_due) found.commands = ExamineSlowness(tables, known, diagnosis);

  // The launcher, or Slurm, may be about to kill the other ranks with their agents.
  if (is_aborted && job.state() != v1::Job::ABORTED)
    found.commands.emplace_back().set_take_snapshots(true);

  found.job = std::move(known.job);
  found.job.set_findings(diagnosis.findings().empty() ? 0 : diagnosis.findings().rbegin()->id());
  TellOfStandstill(known, found.job);
  PutHangFirst(known, diagnosis, found.job);
  if (found.job.is_suspended())
    found.job.set_verdict("Suspended: all its ranks are stopped, or Slurm is stopping them.");
  return found;
}

void Examination::Keep(store::Tables& tables, v1::Job& current) const {
  CopyChangedFields(job_before, job, current);
  for (const v1::Rank& rank : settled_ranks) tables.AmendRank(job.id(), rank);
  v1::Diagnosis stored = tables.GetDiagnosis(job.id());
  CopyChangedFields(diagnosis_before, diagnosis, stored);
  tables.PutDiagnosis(job.id(), stored);
  for (const v1::Stacks& each : stacks) tables.PutStacks(job.id(), each);
}

}  // namespace ranktap::diagnose
