#include "server/diagnose/balance_words.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/model/path.h"
#include "core/text/text.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/lateness.h"
#include "server/diagnose/stack_evidence.h"

namespace ranktap::diagnose {
namespace {

using Shape = Unevenness::Shape;

// The path of one kind in which most of the first rank's surplus is, or zero. The totals are of the
// whole run and may differ in age, so they say where, and never whether.
uint64_t MostlyIn(const JobFacts& known, const Profile (&profiles)[2], v1::Kind kind,
                  auto time_of) {
  const auto share = [&](const Profile& profile, Key key) {
    const Figures* root = profile.Find({RootId()});
    const Figures* row = profile.Find(key);
    return root == nullptr || row == nullptr
               ? 0
               : static_cast<double>(time_of(*row)) / std::max(root->Number(kTime), 1.0);
  };
  std::pair<double, uint64_t> best;
  double all = 0;
  for (const auto& [key, figures] : profiles[0].rows()) {
    if (store::PathOf(known.paths, key.path).kind() != kind ||
        store::EpochOf(known.paths, key.path) != 0)
      continue;
    const double surplus = share(profiles[0], key) - share(profiles[1], key);
    all += std::max(surplus, 0.0);
    if (key.path != RootId()) best = std::max(best, {surplus, key.path});
  }
  return best.first > all / 3 ? best.second : 0;
}

// " in step/solve (UpdateCells)" or the like, or empty. A place with no line is only evidence.
std::string WhereTheyDiffer(const JobFacts& known, const Unevenness& unevenness,
                            const Lateness& lateness, bool holds, v1::Finding& finding) {
  // Samples are of CPU time, so they say nothing of a rank that sleeps or lacks a core.
  const bool is_on_core =
      std::ranges::count(std::array{Account::kSleep, Account::kNoCore}, lateness.part) == 0;
  const std::string function = finding.kind() == v1::Finding::STRAGGLER && is_on_core
                                   ? SlowFunction(known.sample_of(finding, holds), finding)
                                   : "";
  const Profile profiles[] = {known.profile_of(unevenness.heavy_rank),
                              known.profile_of(unevenness.usual_rank)};
  if (const uint64_t region = MostlyIn(known, profiles, v1::KIND_REGION, OwnWork))
    return absl::StrCat(" in ", RegionPath(known.paths, region),
                        function.empty() ? "" : " (" + function + ")");
  const uint64_t site =
      MostlyIn(known, profiles, v1::KIND_SITE, [](const Figures& row) { return row[kLeadTime]; });
  const v1::Path& path = store::PathOf(known.paths, site);
  const std::string call = ValidUtf8(store::PathOf(known.paths, path.parent()).name());
  const std::string caller =
      site == 0 ? ""
                : known.callers().WhereLonger(call, unevenness.usual_rank, unevenness.heavy_rank);
  const std::string before = absl::StrCat(
      "the code before ", call, caller.empty() ? AtSite(known.paths, site) : " at " + caller);
  if (function.empty() && (path.source().line() > 0 || !caller.empty())) return " in " + before;
  if (site != 0) finding.add_evidence("most of the extra time is in " + before);
  return function.empty() ? "" : " in " + function;
}

// "rank 3 on n1", "ranks 4-7, all of node n1," or "ranks 4-7 (ocean)".
std::string Culprits(const JobFacts& known, std::span<const Role> roles,
                     const Unevenness& unevenness) {
  const std::vector<int>& ranks = unevenness.blamed;
  std::string who = Who(known, ranks, true);
  if (std::ranges::count(roles, unevenness.role->program, &Role::program) != std::ssize(roles))
    absl::StrAppend(&who, " (", ValidUtf8(unevenness.role->program.substr(0, 100)), ")");
  if (unevenness.shape != Shape::kOutliers || ranks.size() == 1) return who;
  const std::vector<std::string> nodes = WholeNodes(known, ranks);
  return nodes.size() == 1 ? absl::StrCat(who, ", all of node ", nodes[0], ",") : who;
}

const char* AdviceFor(const JobFacts& known, const Unevenness& unevenness) {
  if (unevenness.shape == Shape::kRole)
    return "Give that part of the job more ranks, or less of the work.";
  if (unevenness.shape == Shape::kSpread)
    return "Divide the work more evenly. Ranks that outnumber the cores gain nothing by it.";
  return unevenness.blamed.size() > 1 && !WholeNodes(known, unevenness.blamed).empty()
             ? "If their work is the same as the others', suspect the node: its clock, its memory "
               "or another process. Try excluding it."
             : "Give it less of the work, as by the program's load balancing. If its work is the "
               "same as the others', look at its core.";
}

// "it computes 3 times as long as rank 0".
std::string HowMuchLonger(const Unevenness& unevenness, const Lateness& lateness, bool holds) {
  const bool is_spread = unevenness.shape == Shape::kSpread;
  const double late = lateness.part ? lateness.late_share : unevenness.heavy_load;
  const double usual = lateness.part ? lateness.usual_share : unevenness.usual_load;
  const std::string other =
      unevenness.shape == Shape::kOutliers && unevenness.role->ranks.size() != 2
          ? "the median of the others"
          : absl::StrCat("rank ", unevenness.usual_rank);
  return absl::StrCat(
      unevenness.blamed.size() == 1 && !is_spread ? "it"
                                                  : absl::StrCat("rank ", unevenness.heavy_rank),
      " ", holds ? lateness.does : lateness.did,
      usual < late / 20
          ? absl::StrCat(" for ", FormatShare(late, 1), " of the time, against ",
                         FormatShare(usual, 1), " for ")
          : absl::StrCat(" ", std::round(10 * late / usual) / 10, " times as long as "),
      other,
      is_spread                          ? ", with no outlier"
      : unevenness.shape == Shape::kRole ? ", which has another role in the job"
                                         : "",
      lateness.node_cause);
}

}  // namespace

v1::Finding WordUnevenness(const JobFacts& known, std::span<const Role> roles,
                           const Unevenness& unevenness, const RankTimes& times, Extent extent) {
  const Figures vitals[] = {times.VitalsOf(known, unevenness.heavy_rank),
                            times.VitalsOf(known, unevenness.usual_rank)};
  const v1::Rank* heavy = FindRank(known, unevenness.heavy_rank);
  const Lateness lateness =
      Lateness::Of(vitals[0], vitals[1], heavy == nullptr ? "its node" : heavy->node());
  v1::Finding finding = MakeFinding(
      unevenness.shape == Shape::kOutliers ? v1::Finding::STRAGGLER : v1::Finding::IMBALANCE,
      unevenness.blamed, "uneven",
      lateness.advice != nullptr ? lateness.advice : AdviceFor(known, unevenness));
  finding.add_evidence(absl::StrCat(
      "over ", FormatTime(extent.length_ns), ", time outside MPI: rank ", unevenness.heavy_rank,
      " ", FormatTime(unevenness.heavy_load * extent.length_ns), ", rank ", unevenness.usual_rank,
      " ", FormatTime(unevenness.usual_load * extent.length_ns)));
  if (lateness.part)
    finding.add_evidence(absl::StrCat("estimated, rank ", unevenness.heavy_rank, ": ",
                                      Account::Of(vitals[0])->Text(), "; rank ",
                                      unevenness.usual_rank, ": ", Account::Of(vitals[1])->Text()));
  if (known.job.observed_ranks() > 0)
    finding.add_evidence(
        "the times outside MPI are estimated from looks at the ranks from outside");
  if (roles.size() > 1)
    finding.add_evidence(absl::StrCat("by their programs and MPI calls, the ranks have ",
                                      roles.size(), " roles; that of rank ", unevenness.heavy_rank,
                                      " has ", Plural(unevenness.role->ranks.size(), "rank")));
  const std::string where = WhereTheyDiffer(known, unevenness, lateness, extent.holds, finding);
  finding.set_text(Sentence(absl::StrCat(
      Culprits(known, roles, unevenness),
      extent.holds ? Verb(unevenness.blamed, " holds", " hold") : " held", " the others up", where,
      extent.stretches > 1 ? absl::StrCat(", in ", extent.stretches, " stretches") : "",
      known.job.observed_ranks() > 0 ? ", at an estimated cost of " : ", at a cost of ",
      FormatTime(unevenness.lost_share * extent.length_ns), ": ",
      HowMuchLonger(unevenness, lateness, extent.holds))));
  return finding;
}

}  // namespace ranktap::diagnose
