// Stragglers and imbalance, found through time outside MPI: that sees waiting in any kind of call.

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "absl/strings/str_cat.h"
#include "core/model/path.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/slow.h"

namespace ranktap::diagnose {
namespace {

constexpr double kMarkedly = 1.25;

struct Load {
  double share;  // Of its time, outside MPI. Ranks are read at different moments, so totals differ.
  int rank;
};

// A stretch of the run, with the heaviest rank first.
struct Stretch {
  explicit Stretch(const Profile& vitals) {
    for (const auto& [key, figures] : vitals.rows()) {
      if (figures[kTime] == 0) continue;
      loads.push_back({static_cast<double>(UsefulTime(figures)) / figures.Number(kTime),
                       static_cast<int>(key.index)});
      length_ns = std::max(length_ns, figures.Number(kTime));
      mean += loads.back().share;
    }
    std::ranges::stable_sort(loads, std::greater(), &Load::share);
    mean /= static_cast<double>(std::max<size_t>(loads.size(), 1));
  }

  double lost_share() const { return loads.size() < 2 ? 0 : loads[0].share - mean; }
  double saving_ns() const { return lost_share() * length_ns; }
  bool is_uneven() const { return lost_share() >= kLeastShare && saving_ns() >= kLeastCostNs; }
  const Load& MedianAfter(size_t count) const {
    return loads[count + (loads.size() - count - 1) / 2];
  }
  std::vector<int> First(size_t count) const {
    std::vector<int> ranks;
    for (const Load& load : std::span(loads).first(count)) ranks.push_back(load.rank);
    return ranks;
  }

  std::vector<Load> loads;
  double length_ns = 0;
  double mean = 0;
};

// The nodes that `ranks` fill, or none unless they fill all that they are on.
std::vector<std::string> WholeNodes(const JobFacts& known, const std::vector<int>& ranks) {
  std::map<std::string, int> others;
  for (int rank : ranks) {
    if (const v1::Rank* found = FindRank(known, rank)) --others[found->node()];
  }
  for (const v1::Rank& rank : known.ranks) {
    if (others.contains(rank.node())) ++others[rank.node()];
  }
  std::vector<std::string> nodes;
  for (const auto& [node, count] : others) {
    if (count != 0) return {};
    nodes.push_back(node);
  }
  return nodes;
}

// How many ranks stand apart at the top: those above the widest gap in the upper half.
size_t Outliers(const JobFacts& known, const Stretch& stretch) {
  const std::vector<Load>& loads = stretch.loads;
  const auto gap = [&](size_t count) { return loads[count - 1].share - loads[count].share; };
  size_t count = 1;
  for (size_t more = 2; more <= loads.size() / 2; ++more)
    count = gap(more) > gap(count) ? more : count;
  const double lightest = loads[count - 1].share;
  const double median = stretch.MedianAfter(count).share;
  const bool are_few = count <= std::max<size_t>(loads.size() / 4, 1) ||
                       !WholeNodes(known, stretch.First(count)).empty();
  return are_few && lightest >= kMarkedly * median && 2 * gap(count) >= lightest - median ? count
                                                                                          : 0;
}

// " in step/solve", or " in the code before MPI_Send at a.c:9": where one rank's surplus mostly is.
std::string WhereTheyDiffer(const JobFacts& known, int heavy, int usual) {
  const Profile profiles[] = {known.profile_of(heavy), known.profile_of(usual)};
  const auto share = [](const Profile& profile, Key key, auto time_of) {
    const Figures* root = profile.Find({RootId()});
    const Figures* row = profile.Find(key);
    return root == nullptr || row == nullptr ? 0
                                             : time_of(*row) / std::max(root->Number(kTime), 1.0);
  };
  const auto greatest = [&](v1::Kind kind, auto time_of) {
    std::pair<double, uint64_t> best;
    double all = 0;
    for (const auto& [key, figures] : profiles[0].rows()) {
      if (store::PathOf(known.paths, key.path).kind() != kind ||
          store::EpochOf(known.paths, key.path) != 0)
        continue;
      const double surplus = share(profiles[0], key, time_of) - share(profiles[1], key, time_of);
      all += std::max(surplus, 0.0);
      if (key.path != RootId()) best = std::max(best, {surplus, key.path});
    }
    return best.first > all / 3 ? best.second : 0;
  };
  const auto own_work = [](const Figures& row) { return static_cast<double>(OwnWork(row)); };
  if (const uint64_t region = greatest(v1::KIND_REGION, own_work))
    return ", above all in " + RegionPath(known.paths, region);
  const uint64_t site =
      greatest(v1::KIND_SITE, [](const Figures& row) { return row.Number(kLeadTime); });
  if (site == 0) return "";
  return absl::StrCat(
      ", above all in the code before ",
      ValidUtf8(store::PathOf(known.paths, store::PathOf(known.paths, site).parent()).name()),
      AtSite(known.paths, site));
}

// The start of the steps, up to the latest, in which the rank has been well above the mean.
int64_t HeavySince(const JobFacts& known, int rank) {
  const auto share = [](const Figures& vitals) {
    return static_cast<double>(UsefulTime(vitals)) / std::max(vitals.Number(kTime), 1.0);
  };
  int64_t since = 0;
  int misses = 0;
  for (auto step = known.history.rbegin(); step != known.history.rend() && misses < 3; ++step) {
    Figures all;
    for (const auto& [key, figures] : step->window.vitals.rows()) all.Merge(figures);
    const Profile vitals = known.vitals_of({&*step, 1}, rank);
    const Figures* own = vitals.Find({0, rank});
    const bool is_heavy = own != nullptr && share(*own) - share(all) >= kLeastShare / 2;
    if (is_heavy) since = step->begin_ns;
    misses = is_heavy ? 0 : misses + 1;
  }
  return since;
}

v1::Finding OfUnevenWork(const JobFacts& known, const Stretch& stretch) {
  const size_t outliers = Outliers(known, stretch);
  const Load& heaviest = stretch.loads.front();
  const Load& usual = outliers > 0 ? stretch.MedianAfter(outliers) : stretch.loads.back();
  const std::string times = usual.share < heaviest.share / 100
                                ? "over 100"
                                : absl::StrCat(std::round(10 * heaviest.share / usual.share) / 10);
  const std::string ending =
      absl::StrCat(WhereTheyDiffer(known, heaviest.rank, usual.rank), "; balance would save about ",
                   FormatTime(stretch.saving_ns()));
  v1::Finding finding;
  if (outliers > 0) {
    const std::vector<int> ranks = stretch.First(outliers);
    const std::vector<std::string> nodes =
        outliers > 1 ? WholeNodes(known, ranks) : std::vector<std::string>();
    finding = MakeFinding(
        v1::Finding::STRAGGLER, ranks,
        absl::StrCat(
            Who(known, ranks, true), nodes.size() == 1 ? ", all of node " + nodes[0] + "," : "",
            Verb(ranks, " computes ", " compute "), times, " times as long as ",
            stretch.loads.size() == 2 ? Who(known, {usual.rank}) : "the median of the others",
            ending),
        nodes.empty() ? "Give it less of the work, as by the program's load balancing. If its work "
                        "is the same as the others', look at its core."
                      : "If their work is the same as the others', suspect the node: its clock, "
                        "its memory or another process. Try excluding it.");
  } else {
    const auto count = std::ranges::count_if(stretch.loads, [&](const Load& load) {
      return load.share - stretch.mean >= stretch.lost_share() / 2;
    });
    finding = MakeFinding(
        v1::Finding::IMBALANCE, stretch.First(count),
        absl::StrCat("the work is uneven, with no outlier: rank ", heaviest.rank, " computes ",
                     times, " times as long as rank ", usual.rank, ending),
        "Divide the work more evenly. Ranks that outnumber the cores gain nothing by it.");
  }
  finding.add_evidence(absl::StrCat("over ", FormatTime(stretch.length_ns),
                                    ", time outside MPI: rank ", heaviest.rank, " ",
                                    FormatTime(heaviest.share * stretch.length_ns), ", rank ",
                                    usual.rank, " ", FormatTime(usual.share * stretch.length_ns),
                                    ", the mean ", FormatTime(stretch.mean * stretch.length_ns)));
  finding.set_cost_ns(static_cast<int64_t>(stretch.saving_ns()));
  finding.set_begin_ns(HeavySince(known, heaviest.rank));
  return finding;
}

// Totals can be even while ranks take turns being slow.
std::optional<v1::Finding> OfTurns(const JobFacts& known) {
  const v1::Waiting& waiting = known.job.waiting();
  const auto waited = static_cast<double>(waiting.waiting_ns());
  if (waited < kLeastCostNs ||
      waited < 2 * kLeastShare * static_cast<double>(known.job.duration_ns()))
    return std::nullopt;
  std::vector<int> last;
  for (const v1::Waiting::Charge& charge : waiting.charges()) {
    if (static_cast<double>(charge.waiting_ns()) >= kLeastShare * waited)
      last.push_back(charge.rank());
  }
  v1::Finding finding = MakeFinding(
      v1::Finding::IMBALANCE, last,
      absl::StrCat("the totals are even, but ranks take turns coming last to collectives",
                   last.empty() || std::ssize(last) == known.job.ranks()
                       ? ""
                       : ", above all " + Who(known, last),
                   ", and each waits about ", FormatTime(waited)),
      "Look for work that moves between ranks from step to step, or for noise on the nodes. Fewer "
      "or nonblocking collectives would hide it.");
  finding.add_evidence(absl::StrCat("estimated from ", Plural(waiting.samples(), "single call"),
                                    "; transfer takes ", FormatTime(waiting.transfer_ns())));
  finding.set_cost_ns(waiting.waiting_ns());
  return finding;
}

// What began lately is lost in the totals of a long run, so its last quarter is tried too.
std::optional<v1::Finding> FindImbalance(const JobFacts& known) {
  Profile totals;
  for (const v1::Rank& rank : known.ranks) totals[{0, rank.rank()}] = Decode(rank.totals());
  if (const Stretch whole(totals); whole.is_uneven()) return OfUnevenWork(known, whole);
  const auto lately = std::span(known.history).last(known.history.size() / 4);
  if (const Stretch recent(known.vitals_of(lately, kAllRanks)); recent.is_uneven())
    return OfUnevenWork(known, recent);
  return OfTurns(known);
}

}  // namespace

SlowRules BalanceRules() { return {FindImbalance}; }

}  // namespace ranktap::diagnose
