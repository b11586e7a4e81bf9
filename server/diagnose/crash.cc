#include "server/diagnose/crash.h"

#include <csignal>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/clock.h"
#include "core/codec.h"
#include "core/text.h"
#include "server/diagnose/assess.h"

namespace ranktap::diagnose {
namespace {

constexpr char kAskTheScheduler[] =
    "Ask the scheduler about the node, as by `sacct -j JOB`. If the job still runs, the agent or "
    "the network failed, and the figures may yet come.";

// A launcher or a scheduler ends all ranks at once, and any of them is the first.
bool WasAmongOthers(const Case& known, const v1::Rank& first) {
  return std::ranges::any_of(known.ranks, [&](const v1::Rank& other) {
    return &other != &first && other.has_end_time() && other.node() == first.node() &&
           FromProto(other.end_time()) - FromProto(first.end_time()) < absl::Microseconds(100);
  });
}

v1::Finding OfDeath(const Case& known, const v1::Rank& dead, bool was_stuck) {
  const bool is_own =
      !DiedFromOutside(dead) || dead.ran_out_of_memory() ||
      (dead.signal() != SIGTERM && dead.signal() != SIGINT && !was_stuck &&
       !IsOutOfTime(known.job, FromProto(dead.read_time())) && !WasAmongOthers(known, dead));
  const std::string where = Where(known, dead.last_place());
  v1::Finding finding =
      is_own
          ? MakeFinding(v1::Finding::CRASH, {dead.rank()},
                        absl::StrCat(Who(known, {dead.rank()}, true), " ", dead.ending(),
                                     where.empty() ? "" : ",", where,
                                     known.job.ranks() > 1 ? ", before any other" : ""),
                        "Read that rank's last output, and its core file if it left one. The "
                        "other ranks' errors follow from it.")
          : MakeFinding(
                v1::Finding::CRASH, {},
                (was_stuck ? "the job was ended while it was stuck: "
                           : "the job was ended from outside, so no rank is to blame: ") +
                    known.job.ending(),
                was_stuck ? "Mend the hang, which is a finding of its own."
                          : "If nobody cancelled it, ask the scheduler why, as by `sacct -j JOB`.");
  finding.set_begin_ns(static_cast<int64_t>(Decode(dead.totals())[kTime]));
  if (is_own)
    finding.add_evidence(absl::StrCat("it was process ", dead.pid(), ", with a peak memory of ",
                                      FormatBytes(Decode(dead.totals())[kPeakRss])));
  if (is_own && !dead.last_place().function().empty() && !dead.last_place().region().empty())
    finding.add_evidence("it was in the region " + dead.last_place().region());
  return finding;
}

}  // namespace

std::optional<v1::Finding> FindCrash(const Case& known, bool was_stuck) {
  if (const v1::Rank* dead = FirstToDie(known.ranks)) return OfDeath(known, *dead, was_stuck);
  std::map<std::string, int64_t> silences;
  for (const Node& node : known.nodes) {
    int64_t& silence = silences.try_emplace(node.heartbeat.name(), INT64_MAX).first->second;
    silence = std::min(silence, node.silent_ns);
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
