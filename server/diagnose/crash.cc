#include "server/diagnose/crash.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/ending.h"

namespace ranktap::diagnose {
namespace {

constexpr char kAskTheScheduler[] =
    "Ask the scheduler about the node, as by `sacct -j JOB`. If the job still runs, the agent or "
    "the network failed, and the figures may yet come.";

v1::Finding OfOwnDeath(const JobFacts& known, const v1::Rank& dead) {
  const std::string where = Where(known, dead.last_place());
  v1::Finding finding = MakeFinding(
      v1::Finding::CRASH, {dead.rank()},
      absl::StrCat(Who(known, {dead.rank()}, true), " ", dead.ending(), where.empty() ? "" : ",",
                   where, known.job.ranks() > 1 ? ", before any other" : ""),
      "Read that rank's last output, and its core file if it left one. The other ranks' errors "
      "follow from it.");
  finding.add_evidence(absl::StrCat("it was process ", dead.pid(), ", with a peak memory of ",
                                    FormatBytes(Decode(dead.totals())[kPeakRss])));
  if (!dead.last_place().function().empty() && !dead.last_place().region().empty())
    finding.add_evidence("it was in the region " + dead.last_place().region());
  return finding;
}

v1::Finding OfEnding(const JobFacts& known, const Ending& ending, bool was_stuck) {
  const auto blameless = [&](const char* lead, const char* advice) {
    return MakeFinding(v1::Finding::CRASH, {}, lead + ending.text, advice);
  };
  if (ending.cause == Ending::Cause::kRank &&
      (!was_stuck || !DiedFromOutside(*ending.rank) || ending.rank->ran_out_of_memory()))
    return OfOwnDeath(known, *ending.rank);
  if (was_stuck)
    return blameless("the job was ended while it was stuck: ",
                     "Mend the hang, which is a finding of its own.");
  if (ending.cause == Ending::Cause::kOutside)
    return blameless("the job was ended from outside, so no rank is to blame: ",
                     "If nobody cancelled it, ask the scheduler why, as by `sacct -j JOB`.");
  return blameless("what ended the job is not known, so no rank can be blamed: ",
                   "Read the launcher's last output, or ask the scheduler, as by `sacct -j JOB`.");
}

}  // namespace

std::optional<v1::Finding> FindCrash(const JobFacts& known, bool was_stuck) {
  if (const std::optional<Ending> ending = EndingOf(known.ranks, known.job)) {
    if (ending->cause == Ending::Cause::kStallKill) return std::nullopt;
    v1::Finding finding = OfEnding(known, *ending, was_stuck);
    finding.set_begin_ns(ending->rank == nullptr
                             ? known.job.duration_ns()
                             : static_cast<int64_t>(Decode(ending->rank->totals())[kTime]));
    return finding;
  }
  // A node is silent only while others are heard, and not if it said that it was being suspended.
  const int64_t heard_for_ns = absl::ToInt64Nanoseconds(FromProto(known.job.update_time()) -
                                                        FromProto(known.job.heard_since()));
  std::map<std::string, int64_t> silences;
  for (const Node& node : known.nodes) {
    int64_t& silence = silences.try_emplace(node.heartbeat.name(), INT64_MAX).first->second;
    silence = std::min({silence, node.heartbeat.is_suspended() ? 0 : node.silent_ns,
                        known.job.has_heard_since() ? heard_for_ns : INT64_MAX});
  }
  std::set<std::string> nodes;
  std::vector<int> ranks;
  int64_t longest = 0;
  for (const v1::Rank& rank : known.ranks) {
    if (rank.state() != v1::Rank::RUNNING ||
        absl::Nanoseconds(silences[rank.node()]) < SilenceThatLoses(known.job))
      continue;
    if (nodes.size() < 8) nodes.insert(rank.node());
    ranks.push_back(rank.rank());
    longest = std::max(longest, silences[rank.node()]);
  }
  if (ranks.empty()) return std::nullopt;
  v1::Finding finding = MakeFinding(v1::Finding::CRASH, ranks,
                                    absl::StrCat("nothing has been heard for ", FormatTime(longest),
                                                 " from ", absl::StrJoin(nodes, ", "), ", with ",
                                                 Who(known, ranks), ", while other nodes report"),
                                    kAskTheScheduler);
  finding.set_begin_ns(std::max<int64_t>(known.now_ns - longest, 0));
  return finding;
}

v1::Finding FindingOfLoss(const v1::Job& job) {
  v1::Finding finding =
      MakeFinding(v1::Finding::CRASH, {},
                  absl::StrCat("no node of the job is heard from any more",
                               job.ending().empty() ? "" : ", since ", job.ending()),
                  kAskTheScheduler);
  finding.set_id(job.findings() + 1);
  finding.set_begin_ns(job.duration_ns());
  return finding;
}

}  // namespace ranktap::diagnose
