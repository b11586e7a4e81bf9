// Stragglers and imbalance: cuts the run into phases, has each judged (unevenness.h), and joins
// those that blame the same ranks into one finding.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/text/text.h"
#include "core/wire/observed.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/balance_words.h"
#include "server/diagnose/phases.h"
#include "server/diagnose/slow.h"
#include "server/diagnose/unevenness.h"

namespace ranktap::diagnose {
namespace {

using Turns = std::span<const LoadStep>;

// So few turns of noise neither end a finding nor split it.
constexpr size_t kBlip = 2;

// The load of the heaviest rank above the mean, and the same for the few bands of ranks that were
// heavy for longest. Those tell one culprit from the next.
std::vector<Phase> PhasesOfLoad(Turns turns) {
  constexpr size_t kMostBands = 4;
  std::vector<std::pair<double, size_t>> bands;
  for (size_t band = 0; band < turns.front().heaviest.size(); ++band) {
    double run = 0;
    double longest = 0;
    for (const LoadStep& turn : turns) {
      run = std::max(run + turn.seconds * (turn.heaviest[band] - turn.mean - kLeastShare / 2), 0.0);
      longest = std::max(longest, run);
    }
    if (longest > 0) bands.emplace_back(-longest, band);
  }
  std::ranges::sort(bands);
  bands.resize(std::min(bands.size(), kMostBands));
  std::vector<Signal> signals(1 + bands.size());
  std::vector<double> seconds;
  for (const LoadStep& turn : turns) {
    seconds.push_back(turn.seconds);
    signals[0].push_back(turn.Unevenness());
    for (size_t i = 0; i < bands.size(); ++i)
      signals[1 + i].push_back(turn.heaviest[bands[i].second] - turn.mean);
  }
  return PhasesOf(signals, seconds);
}

// The phases in which the same ranks held the others up.
struct Episode {
  double cost_ns() const { return unevenness.lost_share * times.seconds() * kSecondNs; }

  Unevenness unevenness;
  RankTimes times;
  Phase span;
  int stretches = 1;
  int64_t longest_gap_ns = 0;
};

bool BlameTheSame(const Unevenness& one, const Unevenness& other) {
  return (one.shape == Unevenness::Shape::kRole) == (other.shape == Unevenness::Shape::kRole) &&
         ShareAny(one.blamed, other.blamed);
}

class BalanceSearch {
 public:
  explicit BalanceSearch(const JobFacts& known)
      : known_(known), turns_(JoinedIntoTurns(known.loads)), roles_(RolesOf(known)) {}

  Findings Run() {
    constexpr size_t kMostFindings = 8;
    const std::vector<Phase> phases = PhasesOfLoad(turns_);
    for (const Phase& phase : phases) AddPhase(phase);
    DropCheapEpisodes();
    // Stretches that are each too short may add up.
    if (episodes_.empty() && phases.size() > 1) {
      AddPhase({0, turns_.size()});
      DropCheapEpisodes();
    }
    JoinRecurring();
    std::ranges::stable_sort(episodes_, std::greater(), &Episode::cost_ns);
    Findings findings;
    for (const Episode& episode : episodes_) {
      if (findings.size() < kMostFindings) findings.push_back(FindingOf(episode));
    }
    return findings;
  }

 private:
  void AddPhase(Phase phase) {
    const LoadStep whole = Joined(Turns(turns_).subspan(phase.first, phase.size()));
    if (whole.Unevenness() < kLeastShare) return;
    const RankTimes times = RankTimes::In(known_, whole);
    for (Unevenness& unevenness : Judge(known_, roles_, times)) {
      Episode episode = {std::move(unevenness), times, phase};
      const auto is_continued = [&](const Episode& earlier) {
        return earlier.span.end <= phase.first && phase.first - earlier.span.end <= kBlip &&
               BlameTheSame(earlier.unevenness, episode.unevenness) &&
               (earlier.unevenness.shape == episode.unevenness.shape ||
                std::min(earlier.span.size(), phase.size()) <= kBlip);
      };
      const auto earlier = std::ranges::find_if(episodes_, is_continued);
      if (earlier == episodes_.end() || !Extend(*earlier, episode))
        episodes_.push_back(std::move(episode));
    }
  }

  // False, with no change, if the two together no longer blame those ranks.
  bool Extend(Episode& earlier, const Episode& later) const {
    RankTimes times = earlier.times;
    times.Add(later.times);
    for (Unevenness& together : Judge(known_, roles_, times)) {
      if (!BlameTheSame(together, earlier.unevenness)) continue;
      earlier.unevenness = std::move(together);
      earlier.times = std::move(times);
      earlier.span.end = later.span.end;
      return true;
    }
    return false;
  }

  void DropCheapEpisodes() {
    std::erase_if(episodes_, [](const Episode& each) { return each.cost_ns() < kLeastCostNs; });
  }

  // Such as a checkpoint that one rank writes every hour.
  void JoinRecurring() {
    constexpr ptrdiff_t kLeastStretches = 3;
    for (auto first = episodes_.begin(); first != episodes_.end(); ++first) {
      const auto recurs = [&](const Episode& other) {
        return other.span.first >= first->span.end &&
               other.unevenness.shape == first->unevenness.shape &&
               BlameTheSame(other.unevenness, first->unevenness);
      };
      if (1 + std::count_if(first + 1, episodes_.end(), recurs) < kLeastStretches) continue;
      for (auto other = first + 1; other != episodes_.end();) {
        const int64_t gap_ns = BeginOf(*other) - EndOf(*first);
        if (!recurs(*other) || !Extend(*first, *other)) {
          ++other;
          continue;
        }
        ++first->stretches;
        first->longest_gap_ns = std::max(first->longest_gap_ns, gap_ns);
        other = episodes_.erase(other);
      }
    }
  }

  int64_t BeginOf(const Episode& episode) const { return turns_[episode.span.first].begin_ns; }
  int64_t EndOf(const Episode& episode) const { return turns_[episode.span.end - 1].end_ns; }

  v1::Finding FindingOf(const Episode& episode) const {
    const int64_t since_ns = turns_.back().end_ns - EndOf(episode);
    const bool holds = since_ns <= static_cast<int64_t>(kBlip) * known_.job.period_ns() ||
                       2 * since_ns <= 3 * episode.longest_gap_ns;
    v1::Finding finding =
        WordUnevenness(known_, roles_, episode.unevenness, episode.times,
                       {episode.times.seconds() * kSecondNs, episode.stretches, holds});
    finding.set_cost_ns(static_cast<int64_t>(episode.cost_ns()));
    finding.set_begin_ns(BeginOf(episode));
    finding.set_end_ns(holds ? 0 : EndOf(episode));
    return finding;
  }

  const JobFacts& known_;
  const std::vector<LoadStep> turns_;
  const std::vector<Role> roles_;
  std::vector<Episode> episodes_;  // In the order of their beginnings.
};

// Totals can be even while ranks take turns being slow.
Findings FindTurns(const JobFacts& known) {
  const v1::Waiting& waiting = known.job.waiting();
  const auto waited = static_cast<double>(waiting.waiting_ns());
  if (waited < kLeastCostNs || waited < 2 * kLeastShare * static_cast<double>(known.now_ns) ||
      Joined(known.loads).Unevenness() >= kLeastShare)
    return {};
  std::vector<int> last;
  for (const v1::Waiting::Charge& charge : waiting.charges()) {
    const double part = static_cast<double>(charge.waiting_ns()) / waited;
    if (part > 0.75) return {};  // One long wait for one rank.
    if (part >= kLeastShare) last.push_back(charge.rank());
  }
  v1::Finding finding = MakeFinding(
      v1::Finding::IMBALANCE, last,
      absl::StrCat("the ranks take turns at holding each other up, at a cost of about ",
                   FormatTime(waited), ": their totals are even, but in each collective call ",
                   last.empty() || std::ssize(last) == known.job.ranks()
                       ? "one comes late"
                       : "one comes late, most often " + Who(known, last)),
      "Look for work that moves between ranks from step to step, or for noise on the nodes. Fewer "
      "or nonblocking collectives would hide it.");
  finding.add_evidence(absl::StrCat("estimated from ", Plural(waiting.samples(), "single call"),
                                    "; transfer takes ", FormatTime(waiting.transfer_ns())));
  finding.set_cost_ns(waiting.waiting_ns());
  return {finding};
}

Findings FindImbalance(const JobFacts& known) {
  if (known.loads.empty() || known.job.ranks() == 1 || !HasEfficiency(known.job)) return {};
  Findings findings = BalanceSearch(known).Run();
  return findings.empty() ? FindTurns(known) : findings;
}

}  // namespace

SlowRules BalanceRules() { return {FindImbalance}; }

bool IsEven(const JobFacts& known) {
  if (known.loads.empty() || ReportedRanks(known.job) < 2) return false;
  const std::vector<LoadStep> turns = JoinedIntoTurns(known.loads);
  const Turns lately = Turns(turns).last(std::max<size_t>(turns.size() / 4, 1));
  return Joined(turns).Unevenness() < kLeastShare &&
         (known.job.running_ranks() == 0 || Joined(lately).Unevenness() < kLeastShare);
}

}  // namespace ranktap::diagnose
