// Time that the job loses to threads that stand idle.

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/model/path.h"
#include "core/text/text.h"
#include "core/wire/account.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/layout.h"
#include "server/diagnose/slow.h"

namespace ranktap::diagnose {
namespace {

// Few programs keep their threads busier than this leaves them.
constexpr double kLeastIdleShare = 2 * kLeastShare;

double IdleShare(const Figures& vitals) {
  return (vitals.Number(kSerialIdleTime) + vitals.Number(kUnevenIdleTime)) /
         std::max(vitals.Number(kTime) + vitals.Number(kWorkerTime), 1.0);
}

struct IdleCause {
  double time_ns;
  std::string function;
  int64_t kind;
};

// The costliest first.
std::vector<IdleCause> CausesIn(const JobFacts& known, int rank) {
  std::vector<IdleCause> causes;
  for (const Profile profile = known.profile_of(rank);
       const auto& [key, figures] : profile.rows()) {
    const v1::Path& path = store::PathOf(known.paths, key.path);
    if (path.kind() == v1::KIND_IDLE_THREADS && !path.name().empty())
      causes.push_back({figures.Number(kTime), ValidUtf8(path.name()), key.index});
  }
  std::ranges::sort(causes, std::greater(), &IdleCause::time_ns);
  return causes;
}

void SetIdleStretch(const JobFacts& known, v1::Finding& finding) {
  const auto is_idle = [](const Step& step) {
    return IdleShare(step.window.Total()) >= kLeastShare / 2;
  };
  const auto first = std::ranges::find_if(known.history, is_idle);
  if (first == known.history.end()) return;
  const auto last = std::find_if(known.history.rbegin(), known.history.rend(), is_idle);
  finding.set_begin_ns(first->begin_ns);
  finding.set_end_ns(last - known.history.rbegin() < 3 ? 0 : last[-1].begin_ns);
}

// A rank that only waits for others in MPI loses nothing by its idle threads, so the cost is that
// of the rank with the least time there.
Findings FindIdleThreads(const JobFacts& known) {
  if (!known.job.totals().contains(NameOf(kWorkerTime))) return {};
  std::vector<int> idle;
  const v1::Rank* worst = nullptr;
  Figures vitals;
  double busiest = 0;
  double busiest_without = 0;
  for (const v1::Rank& rank : known.ranks) {
    const Figures totals = LessSuspensions(known.totals_of(rank));
    const double load =
        static_cast<double>(UsefulTime(totals)) / std::max(totals.Number(kTime), 1.0);
    busiest = std::max(busiest, load);
    busiest_without = std::max(busiest_without, load - IdleShare(totals));
    if (IdleShare(totals) >= kLeastIdleShare) idle.push_back(rank.rank());
    if (IdleShare(totals) <= IdleShare(vitals)) continue;
    worst = &rank;
    vitals = totals;
  }
  const double cost_ns = (busiest - busiest_without) * vitals.Number(kTime);
  const std::optional<Account> account = Account::Of(vitals);
  // Threads that have no core to themselves would gain nothing by more work.
  if (idle.empty() || !account || busiest - busiest_without < kLeastShare ||
      cost_ns < kLeastCostNs || CoresForOne(known.ranks, *worst) < 1.5)
    return {};

  const ThreadTimes threads = ThreadTimes::Of(vitals, *account);
  const std::vector<IdleCause> causes = CausesIn(known, worst->rank());
  const bool is_serial = threads.serial_idle_ns >= threads.uneven_idle_ns;
  const auto cause =
      std::ranges::find(causes, is_serial ? kInSerialCode : kInUnevenCode, &IdleCause::kind);
  const bool is_blind = std::ranges::any_of(worst->notices(), [](const std::string& notice) {
    return notice.starts_with(kCoarseAccountNotice);
  });
  const char* why = is_blind    ? ""
                    : is_serial ? " during serial code"
                                : " during uneven parallel work";
  v1::Finding finding = MakeFinding(
      v1::Finding::IDLE_THREADS, idle,
      absl::StrCat("threads of ", Who(known, idle), " stand idle", why,
                   cause == causes.end() ? "" : ", most of all in " + cause->function,
                   ", at an estimated cost of ", FormatTime(cost_ns), ": of ",
                   idle.size() == 1 ? "its" : absl::StrCat("rank ", worst->rank(), "'s"), " ",
                   Plural(worst->resources().working_threads(), "thread"), ", ",
                   FormatNumber(std::round(100 * threads.useful_ns / vitals.Number(kTime)) / 100),
                   " compute on average"),
      is_blind ? "Run more ranks with fewer threads each, or divide the work more evenly among the "
                 "threads."
      : is_serial ? "Make that code parallel too, or run more ranks with fewer threads each."
                  : "Divide the work more evenly among the threads: in OpenMP, try "
                    "schedule(dynamic). Or run more ranks with fewer threads each.");
  if (!is_blind)
    finding.add_evidence(absl::StrCat(
        "estimated, the threads of rank ", worst->rank(), " lose ",
        FormatShare(threads.serial_idle_ns, threads.all_ns), " of their time to serial code, and ",
        FormatShare(threads.uneven_idle_ns, threads.all_ns), " to uneven work"));
  for (size_t i = 0; i < std::min<size_t>(causes.size(), 3); ++i) {
    if (100 * causes[i].time_ns >= threads.all_ns)
      finding.add_evidence(
          absl::StrCat(FormatShare(causes[i].time_ns, threads.all_ns), " to ",
                       causes[i].kind == kInSerialCode ? "serial code" : "uneven work", " in ",
                       causes[i].function));
  }
  finding.set_cost_ns(static_cast<int64_t>(cost_ns));
  SetIdleStretch(known, finding);
  return {finding};
}

}  // namespace

SlowRules ThreadRules() { return {FindIdleThreads}; }

}  // namespace ranktap::diagnose
