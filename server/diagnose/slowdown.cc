// Stretches in which the job went round its main loop more slowly than before.

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "absl/strings/str_cat.h"
#include "core/model/path.h"
#include "core/text/text.h"
#include "core/wire/account.h"
#include "core/wire/observed.h"
#include "server/diagnose/phases.h"
#include "server/diagnose/pulse.h"
#include "server/diagnose/slow.h"

namespace ranktap::diagnose {
namespace {

using Steps = std::span<const Step>;

// On each side of a change, there must be this many steps of the history, and beats of the pulse.
constexpr size_t kLeastSteps = 5;
constexpr double kLeastBeats = 4;
constexpr double kSlow = 0.75;

// A row's metric, or for path zero the vitals', summed over ranks and steps.
double Sum(Steps steps, uint64_t path, Metric metric) {
  double sum = 0;
  for (const Step& step : steps) {
    if (const Spreads* row = step.window.rows.Find({path}))
      sum += NumberIn((*row)[metric].total, metric);
    for (size_t i = 0; path == 0 && i < step.window.vitals.rows().size(); ++i)
      sum += step.window.vitals.rows()[i].cells.Number(metric);
  }
  return sum;
}

// What the program got done in some time, on a mean rank.
struct Work {
  void Add(const Work& more) {
    *this = {amount + more.amount, beats + more.beats, seconds + more.seconds};
  }
  double rate() const { return seconds > 0 ? amount / seconds : 0; }

  double amount = 0;
  double beats = 0;  // In how many pieces that came.
  double seconds = 0;
};

// Something that the program does once a turn of its loop, or a fixed number of times.
struct Pulse {
  Work In(Phase phase) const {
    Work all;
    for (size_t i = phase.first; i < phase.end; ++i) all.Add(steps[i]);
    return all;
  }

  std::string name;
  bool is_programs_word = false;
  std::vector<Work> steps;
};

double SecondsOf(const JobFacts& known, const Step& step) {
  return step.window.Total().Number(kTime) / kSecondNs / std::max(ReportedRanks(known.job), 1);
}

std::optional<Pulse> ProgressOf(const JobFacts& known, Steps steps) {
  Pulse pulse{"units of progress", true};
  std::optional<double> done;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Spreads* row = steps[i].window.rows.Find({PathId(0, PathKind::kValue, kProgressName)});
    Work& work = pulse.steps.emplace_back();
    const std::optional<double> before = done;
    if (row != nullptr) done = NumberIn((*row)[kValue].max, kValue);
    // Over a gap in the steps, or a count that begins again, nothing is known.
    const bool follows =
        i > 0 && steps[i].window.first_period <= steps[i - 1].window.last_period + 1;
    if (!before || !follows || !std::isfinite(*done - *before) || *done < *before) continue;
    work = {*done - *before, *done > *before ? static_cast<double>((*row)[kCalls].max) : 0,
            SecondsOf(known, steps[i])};
  }
  return pulse.In({0, steps.size()}).beats >= 2 * kLeastBeats ? std::optional(pulse) : std::nullopt;
}

// Its own word on its progress; or else the site that marks its main loop; or else the region that
// it spends most time in, among those that it enters in most steps.
std::optional<Pulse> PulseOf(const JobFacts& known, Steps steps) {
  if (std::optional<Pulse> progress = ProgressOf(known, steps)) return progress;
  const std::vector<LoopSite> sites = LoopSites(known.history, known.paths);
  if (const LoopSite* site = MainLoop(sites, known.job)) {
    Pulse pulse{"calls of " + site->name};
    for (const Step& step : steps) {
      const Figures* calls = step.window.sites.Find({site->id});
      const double seconds = calls == nullptr ? 0 : SecondsOf(known, step);
      const double count = calls == nullptr ? 0 : CallsPerSecond(*calls) * seconds;
      pulse.steps.push_back({count, count, seconds});
    }
    return pulse;
  }
  std::pair<double, uint64_t> best;
  for (const auto& row : steps.front().window.rows.rows()) {
    const uint64_t id = row.key.path;
    const auto is_entered = [&](const Step& step) { return Sum({&step, 1}, id, kCalls) > 0; };
    if (store::PathOf(known.paths, id).kind() == v1::KIND_REGION &&
        2 * std::ranges::count_if(steps, is_entered) > std::ssize(steps))
      best = std::max(best, {Sum(steps, id, kTime), id});
  }
  if (best.second == 0) return std::nullopt;
  Pulse pulse{"calls of " + RegionPath(known.paths, best.second)};
  for (const Step& step : steps) {
    const double count =
        Sum({&step, 1}, best.second, kCalls) / std::max(known.job.measured_ranks(), 1);
    pulse.steps.push_back({count, count, SecondsOf(known, step)});
  }
  return pulse;
}

// Where a step has only a beat or two, chance decides which step a beat falls in. So steps are
// first joined until a few beats fall in each.
std::vector<Phase> PhasesOfPace(const Pulse& pulse) {
  const Work whole = pulse.In({0, pulse.steps.size()});
  if (!(whole.rate() > 0 && whole.beats > 0)) return {};
  const auto joined =
      static_cast<size_t>(std::ceil(2 * static_cast<double>(pulse.steps.size()) / whole.beats));
  std::vector<size_t> firsts;
  Signal rates;
  std::vector<double> seconds;
  for (size_t first = 0; first < pulse.steps.size(); first += joined) {
    const Work work = pulse.In({first, std::min(first + joined, pulse.steps.size())});
    if (work.seconds <= 0) continue;
    firsts.push_back(first);
    rates.push_back(work.rate() / whole.rate());
    seconds.push_back(work.seconds);
  }
  firsts.push_back(pulse.steps.size());
  std::vector<Phase> phases = PhasesOf({&rates, 1}, seconds);
  for (Phase& phase : phases) phase = {firsts[phase.first], firsts[phase.end]};
  return phases;
}

// If all that the program does has slowed alike, it is the same work. If not, the program has
// merely gone on to another phase.
bool IsSameWork(Steps before, Steps after, double slowing) {
  const auto messages = [](Steps part) {
    return Sum(part, 0, kSentMessages) / Sum(part, 0, kTime);
  };
  const double fewer_messages = messages(before) / messages(after);
  if (!std::isnan(fewer_messages) && !(std::abs(fewer_messages / slowing - 1) < 0.3)) return false;
  Profile was;
  Profile is;
  for (const Step& step : before) was.Merge(step.window.sites);
  for (const Step& step : after) is.Merge(step.window.sites);
  double in_other_sites = 0;
  for (const auto& [key, site] : is.rows()) {
    if (CallsPerSecond(site) > (1 + 1 / slowing) / 2 * CallsPerSecond(was[key]))
      in_other_sites += site.Number(kMpiTime) + site.Number(kLeadTime);
  }
  return in_other_sites < (1 - 1 / slowing) / 2 * Sum(after, 0, kTime);
}

// The part of the account that has grown most for each pulse.
std::string WhatGrewOutsideMpi(Steps before, Steps after, double slowing) {
  const auto account_of = [](Steps steps) {
    Figures vitals;
    for (const Step& step : steps) vitals.Merge(step.window.Total());
    return Account::Of(vitals);
  };
  const std::optional<Account> was = account_of(before);
  const std::optional<Account> is = account_of(after);
  if (!was || !is) return "the code outside MPI";
  using enum Account::Part;
  const Account::Part grown = std::ranges::max(
      std::array{kCompute, kFiles, kGpuWait, kSleep, kNoCore}, {},
      [&](Account::Part part) { return is->share(part) * slowing - was->share(part); });
  return grown == kSleep ? "sleep" : Account::NamesOf(grown).doing;
}

// The region or function whose time for each pulse has grown most, given how the pulse has slowed.
std::string WhatGrew(const JobFacts& known, Steps before, Steps after, double slowing) {
  const auto growth = [&](auto time_in) {
    return time_in(after) / Sum(after, 0, kTime) * slowing -
           time_in(before) / Sum(before, 0, kTime);
  };
  std::pair<double, std::string> most;
  for (const auto& row : after.back().window.rows.rows()) {
    const uint64_t id = row.key.path;
    const v1::Path& path = store::PathOf(known.paths, id);
    if (path.kind() == v1::KIND_FUNCTION)
      most = std::max(most, {growth([&](Steps steps) { return Sum(steps, id, kTime); }),
                             ValidUtf8(path.name())});
    if (path.kind() != v1::KIND_REGION) continue;
    const double grown = growth([&](Steps steps) {
      return Sum(steps, id, kSelfTime) - Sum(steps, id, kMpiTime) - Sum(steps, id, kIoTime);
    });
    most = std::max(most, {grown, id == RootId() ? WhatGrewOutsideMpi(before, after, slowing)
                                                 : RegionPath(known.paths, id)});
  }
  return most.second;
}

void AddSlowdown(const JobFacts& known, const Pulse& pulse, Steps steps, Phase usual, Phase slow,
                 Findings& findings) {
  const Work was = pulse.In(usual);
  const Work is = pulse.In(slow);
  const Steps before = steps.subspan(usual.first, usual.size());
  const Steps during = steps.subspan(slow.first, slow.size());
  const double slowing = was.rate() / is.rate();
  const double cost_ns = (1 - 1 / slowing) * is.seconds * kSecondNs;
  // It must not hang on which side of an edge one beat happened to fall.
  const bool is_sure = is.beats >= kLeastBeats &&
                       (is.beats + 1) / is.beats * was.beats / (was.beats - 1) / slowing < kSlow;
  // A loop that has halted for other work is not slow.
  const bool goes_on =
      pulse.In({slow.first + slow.size() / 4, slow.end - slow.size() / 4}).beats > 0;
  if (slow.size() < kLeastSteps || !goes_on || !is_sure || cost_ns < kLeastCostNs ||
      (!pulse.is_programs_word && !IsSameWork(before, during, slowing)))
    return;
  const bool holds = steps.size() - slow.end <= 2;
  const std::string what = WhatGrew(known, before, during, slowing);
  v1::Finding& finding = findings.emplace_back(MakeFinding(
      v1::Finding::SLOWDOWN, {},
      absl::StrCat("the job ", holds ? "goes" : "went", " at ", FormatShare(is.rate(), was.rate()),
                   " of its earlier speed", what.empty() ? "" : ", with the extra time mostly in ",
                   what, ", at a cost of ", FormatTime(cost_ns), ": that began ",
                   FormatTime(during.front().begin_ns), " into the run"),
      "If the work has not grown, look at what changed then: a node, the network or the file "
      "system."));
  finding.add_evidence(absl::StrCat(pulse.name, " a second: ", FormatNumber(was.rate()),
                                    " before, ", FormatNumber(is.rate()), " after"));
  finding.set_begin_ns(during.front().begin_ns);
  finding.set_end_ns(holds ? 0 : steps[slow.end].begin_ns);
  finding.set_cost_ns(static_cast<int64_t>(cost_ns));
}

// Each phase is held against the latest stretch of the usual pace.
Findings FindSlowdowns(const JobFacts& known) {
  const Steps steps = WholeSteps(known);
  const std::optional<Pulse> pulse =
      steps.size() < 2 * kLeastSteps ? std::nullopt : PulseOf(known, steps);
  if (!pulse) return {};
  const std::vector<Phase> phases = PhasesOfPace(*pulse);
  Findings findings;
  Phase usual;
  for (auto phase = phases.begin(); phase != phases.end();) {
    const Work was = pulse->In(usual);
    const auto is_slow = [&](Phase each) { return pulse->In(each).rate() < kSlow * was.rate(); };
    if (usual.size() < kLeastSteps || was.beats < kLeastBeats) {
      usual = *phase++;
    } else if (!is_slow(*phase)) {
      const bool is_faster = kSlow * pulse->In(*phase).rate() > was.rate();
      // A burst is no measure of what follows it.
      if (!is_faster || phase->size() >= usual.size())
        usual = {is_faster || usual.end != phase->first ? phase->first : usual.first, phase->end};
      ++phase;
    } else {
      Phase slow = *phase;
      while (phase != phases.end() && is_slow(*phase)) slow.end = phase++->end;
      AddSlowdown(known, *pulse, steps, usual, slow, findings);
    }
  }
  return findings;
}

}  // namespace

SlowRules PaceRules() { return {FindSlowdowns}; }

}  // namespace ranktap::diagnose
