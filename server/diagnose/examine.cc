#include "server/diagnose/examine.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/clock.h"
#include "core/codec.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/crash.h"
#include "server/diagnose/history.h"
#include "server/diagnose/insight.h"
#include "server/diagnose/slow.h"
#include "server/diagnose/stuck.h"
#include "server/diagnose/waiting.h"

namespace ranktap::diagnose {
namespace {

// A larger job is looked at once a period, however many commits that has.
constexpr int kFewRanks = 1024;

// Each node's answer to the sample that explains the finding, which is asked for if there is none.
std::vector<v1::Stacks> SampleOf(store::Tables& tables, const Case& known,
                                 const v1::Finding& straggler, std::vector<v1::Command>& commands) {
  const v1::Inspection wanted = SampleFor(straggler, known);
  std::vector<v1::Stacks> sample = tables.ListStacks(known.job.id(), wanted.id());
  if (!sample.empty()) return sample;
  *commands.emplace_back().mutable_inspect() = wanted;
  return known.job.ranks() <= kFewRanks ? tables.ListStacks(known.job.id(), kWholeRunSample)
                                        : sample;
}

std::vector<v1::Command> ExamineSlowness(store::Tables& tables, Case& known,
                                         v1::Diagnosis& diagnosis) {
  known.history = store::Overview(tables, known.job, store::Detail::ByRank());
  known.profile_of = [&](int rank) {
    const std::vector<v1::Snapshot> snapshots = tables.ListSnapshots(known.job.id(), rank, 1);
    return snapshots.empty() ? Profile() : DecodeProfile(snapshots[0].rows());
  };
  Summary rows;
  for (const Step& step : known.history) rows.Merge(step.window.rows);
  if (const auto waiting = WaitingOf(diagnosis, rows, known.job.measured_ranks()))
    *known.job.mutable_waiting() = *waiting;
  diagnosis.set_slow_checked_ns(known.now_ns);
  // In a hang, one rank seems to do all the work.
  if (OpenHang(diagnosis) != nullptr) return {};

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

// Heartbeats pass, so their stacks are copied to each hang that holds.
void KeepStacks(store::Tables& tables, const Case& known, v1::Diagnosis& diagnosis) {
  for (v1::Finding& finding : *diagnosis.mutable_findings()) {
    if (!IsHang(finding.kind()) || finding.end_ns() != 0) continue;
    for (const Node& node : known.nodes) {
      if (!node.heartbeat.has_stacks()) continue;
      v1::Stacks stacks = node.heartbeat.stacks();
      finding.set_inspection(Mix(Hash("hang"), finding.id()));
      stacks.mutable_inspection()->set_id(finding.inspection());
      stacks.mutable_inspection()->set_kind(v1::Inspection::STACKS);
      stacks.mutable_inspection()->set_cause(v1::Inspection::FINDING);
      stacks.mutable_inspection()->set_begin_ns(known.now_ns);
      tables.PutStacks(known.job.id(), stacks);
    }
  }
}

// A hang says more than the signal that ended it, though less than a rank's own death.
void PutHangFirst(const v1::Diagnosis& diagnosis, v1::Job& job) {
  const v1::Finding* hang = OpenHang(diagnosis);
  if (hang == nullptr) return;
  const std::string text =
      absl::AsciiStrToLower(hang->text().substr(0, 1)) + hang->text().substr(1);
  const bool was_ended = std::ranges::any_of(diagnosis.findings(), [](const v1::Finding& finding) {
    return finding.kind() == v1::Finding::CRASH && finding.ranks().empty();
  });
  if (job.state() == v1::Job::RUNNING) job.set_verdict("Stuck: " + text);
  if (job.state() == v1::Job::ABORTED && was_ended) job.set_verdict("Aborted while stuck: " + text);
}

}  // namespace

std::vector<v1::Command> Examine(store::Tables& tables, bool ranks_changed, const Summary& samples,
                                 v1::Job& job) {
  v1::Diagnosis diagnosis = tables.GetDiagnosis(job.id());
  if (!samples.rows().empty()) AddSamples(samples, diagnosis);
  Case known{job};
  known.now_ns = job.periods() * job.period_ns();
  const bool is_due = job.ranks() <= kFewRanks || known.now_ns > diagnosis.stuck_checked_ns();
  if (!ranks_changed && !is_due) {
    if (!samples.rows().empty()) tables.PutDiagnosis(job.id(), diagnosis);
    return {};
  }

  known.ranks = tables.ListRanks(job.id(), 0, job.ranks());
  const v1::Job::State state_before = job.state();
  Assess(known.ranks, known.job);
  if (state_before == v1::Job::MOVED && !ranks_changed) return {};
  const bool has_ended = !known.ranks.empty() && known.job.running_ranks() == 0;
  if (has_ended) known.now_ns = known.job.duration_ns();
  const int64_t pause_ns = std::clamp(known.now_ns / 50, 2 * kSecondNs, 60 * kSecondNs);
  const bool is_slowness_due = has_ended || known.now_ns >= diagnosis.slow_checked_ns() + pause_ns;

  if (is_due || known.job.state() != state_before) {
    known.nodes = NodesOf(tables, job);
    const bool has_standings = std::ranges::any_of(
        known.nodes, [](const Node& node) { return !node.heartbeat.standings().empty(); });
    const bool is_aborted = known.job.state() == v1::Job::ABORTED;
    if (has_standings || is_aborted) known.paths = tables.GetPaths(job.id());
    // What held when a job died stays as it was.
    if (!is_aborted) {
      Record(Sort::kStuck, has_ended ? Findings() : FindStuck(known), known.now_ns, diagnosis);
      KeepStacks(tables, known, diagnosis);
    }
    const std::optional<v1::Finding> crash = FindCrash(known, OpenHang(diagnosis) != nullptr);
    Record(Sort::kCrash, crash ? Findings{*crash} : Findings(), known.now_ns, diagnosis);
    diagnosis.set_stuck_checked_ns(has_ended ? 0 : known.now_ns);
  }
  std::vector<v1::Command> commands;
  if (is_slowness_due) {
    if (known.paths.empty()) known.paths = tables.GetPaths(job.id());
    commands = ExamineSlowness(tables, known, diagnosis);
  }
  job = std::move(known.job);
  job.set_findings(diagnosis.findings().empty() ? 0 : diagnosis.findings().rbegin()->id());
  PutHangFirst(diagnosis, job);
  tables.PutDiagnosis(job.id(), diagnosis);
  return commands;
}

}  // namespace ranktap::diagnose
