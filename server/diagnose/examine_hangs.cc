#include "server/diagnose/examine_hangs.h"

#include <algorithm>
#include <optional>

#include "core/os/clock.h"
#include "core/wire/observed.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/findings.h"
#include "server/diagnose/scene.h"
#include "server/diagnose/stuck.h"

namespace ranktap::diagnose {
namespace {

// After an outage of ours the nodes come back one by one, and until then some only seem silent.
// While all ranks are stopped, nothing is learnt of a hang either.
bool CanSeeWaits(const JobFacts& known) {
  const absl::Duration gap = SilenceThatIsAGap(known.job);
  const bool is_just_back =
      known.job.has_heard_since() &&
      FromProto(known.job.update_time()) - FromProto(known.job.heard_since()) < gap;
  int stopped = 0;
  for (const Node& node : known.nodes) {
    if (is_just_back && absl::Nanoseconds(node.silent_ns) > gap) return false;
    stopped += static_cast<int>(std::ranges::count(node.heartbeat.standings(),
                                                   v1::Standing::STOPPED, &v1::Standing::activity));
  }
  return !known.job.is_suspended() && stopped < known.job.running_ranks();
}

// Heartbeats pass, so the picture of who waits for whom is kept with each hang that holds.
void KeepScenes(const JobFacts& known, bool is_due, v1::Diagnosis& diagnosis) {
  constexpr int kMostScenes = 20;
  google::protobuf::Map<int, v1::Scene> kept;
  auto& findings = *diagnosis.mutable_findings();
  for (auto hang = findings.rbegin(); hang != findings.rend() && std::ssize(kept) < kMostScenes;
       ++hang) {
    const auto earlier = diagnosis.scenes().find(hang->id());
    if (earlier != diagnosis.scenes().end()) kept[hang->id()] = earlier->second;
    if (!IsHang(hang->kind()) || hang->end_ns() != 0) continue;
    if (is_due || earlier == diagnosis.scenes().end()) kept[hang->id()] = SceneOf(known, *hang);
    for (const std::string& line : WaitsIn(kept[hang->id()])) hang->add_evidence(line);
  }
  diagnosis.mutable_scenes()->swap(kept);
}

// The job as it was last heard, unless a rank was seen to die. A collector that reads journals may
// learn that a job is over before it learns that it hung.
std::optional<JobFacts> WhenLastHeard(JobFacts known) {
  for (v1::Rank& rank : known.ranks) {
    if (rank.end_is_unseen()) rank.set_state(v1::Rank::RUNNING);
    if (rank.state() == v1::Rank::DIED) return std::nullopt;
  }
  known.job.set_running_ranks(known.job.unseen_ranks());
  return known;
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

// Time in a suspension does not count as standing still, so a hang that spans one began earlier
// than its length says.
void AllowForSuspensions(store::Tables& tables, const JobFacts& known, Findings& stuck) {
  if (stuck.empty() || !known.job.totals().contains(NameOf(kSuspendedTime))) return;
  const std::vector<LoadStep> steps = ReadLoads(tables, known.job);
  for (v1::Finding& finding : stuck) {
    int64_t begin_ns = finding.begin_ns();
    for (auto step = steps.rbegin(); step != steps.rend() && step->end_ns > begin_ns; ++step)
      begin_ns -= static_cast<int64_t>(step->suspended * step->seconds * kSecondNs);
    finding.set_begin_ns(std::max<int64_t>(begin_ns, 0));
  }
}

}  // namespace

std::vector<v1::Stacks> ExamineHangs(store::Tables& tables, const JobFacts& known, bool is_thorough,
                                     v1::Diagnosis& diagnosis) {
  constexpr int kFewRanks = 1024;
  const auto record = [&](const JobFacts& facts, Findings stuck) {
    AllowForSuspensions(tables, facts, stuck);
    Record(Sort::kStuck, std::move(stuck), facts.now_ns, diagnosis,
           store::FinestSince(facts.job) * facts.job.period_ns());
    KeepScenes(facts, is_thorough || facts.job.ranks() <= kFewRanks, diagnosis);
    return StacksOfHangs(facts, diagnosis);
  };
  // Of a job that was only observed, a hang may hold to the last that is known.
  const bool is_superseded = std::ranges::any_of(known.ranks, &v1::Rank::is_superseded);
  if (EndedQuietly(known.job))
    return known.job.state() == v1::Job::FINISHED || is_superseded ? record(known, {})
                                                                   : std::vector<v1::Stacks>();
  if (known.job.state() != v1::Job::ABORTED)
    return CanSeeWaits(known) ? record(known, FindStuck(known)) : std::vector<v1::Stacks>();
  // What held when a job died stays as it was.
  if (OpenHang(diagnosis) != nullptr || !HasStandings(known)) return {};
  const std::optional<JobFacts> heard = WhenLastHeard(known);
  if (!heard) return {};
  Findings stuck = FindStuck(*heard);
  return stuck.empty() ? std::vector<v1::Stacks>() : record(*heard, std::move(stuck));
}

}  // namespace ranktap::diagnose
