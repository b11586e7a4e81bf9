// GPUs that stand idle, and GPUs that are slow.

#include "core/wire/gpus.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/model/gpu_calls.h"
#include "core/text/text.h"
#include "core/wire/account.h"
#include "core/wire/rank_list.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/slow.h"

namespace ranktap::diagnose {
namespace {

using Gpus = std::vector<const JobGpu*>;

constexpr double kMostlyIdle = 0.25;
constexpr size_t kMostListed = 8;

Gpus Those(const std::vector<JobGpu>& all, auto holds) {
  Gpus some;
  for (const JobGpu& each : all) {
    if (holds(each)) some.push_back(&each);
  }
  return some;
}

// "GPU 1 of n7", "GPUs 1-3 of n7" or "12 GPUs".
std::string NameOf(const Gpus& gpus) {
  if (gpus.size() == 1) return gpus[0]->Name();
  if (gpus.front()->node != gpus.back()->node) return Plural(gpus.size(), "GPU");
  std::vector<int> numbers;
  for (const JobGpu* each : gpus) numbers.push_back(each->gpu.number());
  return absl::StrCat("GPUs ", FormatRanks(numbers), " of ", gpus[0]->node);
}

const char* Is(const Gpus& gpus) { return gpus.size() == 1 ? " is " : " are "; }

std::vector<int> RanksOn(const Gpus& gpus) {
  std::vector<int> ranks;
  for (const JobGpu* each : gpus) ranks.insert(ranks.end(), each->ranks.begin(), each->ranks.end());
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return ranks;
}

std::optional<Account> AccountOf(const JobFacts& known, auto is_counted) {
  Figures vitals;
  for (const v1::Rank& rank : known.ranks) {
    if (is_counted(rank)) vitals.Merge(LessSuspensions(known.totals_of(rank)));
  }
  return Account::Of(vitals);
}

std::optional<Account> AccountOfRanks(const JobFacts& known, const std::vector<int>& ranks) {
  return AccountOf(
      known, [&](const v1::Rank& rank) { return std::ranges::binary_search(ranks, rank.rank()); });
}

void AddDevices(const JobFacts& known, const Gpus& gpus, v1::Finding& finding) {
  for (const JobGpu* each : std::span(gpus).first(std::min(gpus.size(), kMostListed))) {
    const v1::Gpu& gpu = each->gpu;
    finding.add_evidence(absl::StrCat(
        each->Name(), each->ranks.empty() ? "" : ", used by " + Who(known, each->ranks) + ",",
        " was watched for ", FormatTime(gpu.watched_ns()),
        gpu.has_busy_share() ? " and busy for " + FormatShare(gpu.busy_share(), 1) : "",
        gpu.has_megahertz() ? absl::StrCat(", at ", std::lround(gpu.megahertz()), " MHz") : ""));
  }
}

// The cost is the idle time of a mean GPU of the job.
Findings FindIdleGpus(const JobFacts& known) {
  // Programs take a while to begin on their GPUs.
  const int64_t least_ns = known.job.running_ranks() == 0
                               ? 2 * kSecondNs
                               : std::max(known.job.stall_after_ns() / 2, 2 * kSecondNs);
  const std::vector<JobGpu> all = JobGpus::Of(known.ranks);
  const auto is_idle = [&](const JobGpu& each) {
    return each.gpu.watched_ns() >= least_ns && each.gpu.has_busy_share() &&
           each.gpu.busy_share() < kMostlyIdle;
  };
  const auto is_unused = [&](const JobGpu& each) {
    return each.gpu.watched_ns() >= least_ns && each.ranks.empty() && each.gpu.knows_users() &&
           each.gpu.busy_share() < kMostlyIdle;
  };
  const Gpus unused = Those(all, is_unused);
  const Gpus idle =
      Those(all, [&](const JobGpu& each) { return is_idle(each) && !is_unused(each); });
  if (unused.empty() && idle.empty()) return {};
  const Gpus crowded = Those(all, [&](const JobGpu& each) {
    return each.ranks.size() > 1 &&
           std::ranges::binary_search(unused, each.node, {}, &JobGpu::node);
  });
  double cost_ns = 0;
  for (const Gpus* gpus : {&unused, &idle}) {
    for (const JobGpu* each : *gpus)
      cost_ns += (1 - each->gpu.busy_share()) * static_cast<double>(each->gpu.watched_ns()) /
                 static_cast<double>(all.size());
  }
  const std::string cost =
      absl::StrCat(": that leaves a mean GPU of the job idle for ", FormatTime(cost_ns));

  v1::Finding finding;
  if (!crowded.empty()) {
    finding = MakeFinding(v1::Finding::IDLE_GPU, RanksOn(crowded),
                          absl::StrCat(Who(known, RanksOn(crowded)), " crowd on ", NameOf(crowded),
                                       ", while ", NameOf(unused), Is(unused), "free", cost),
                          "Give each rank a GPU of its own: with srun's --gpus-per-task or "
                          "--gpu-bind, or by having it "
                          "choose the device by its rank on the node.");
  } else if (!unused.empty()) {
    finding = MakeFinding(
        v1::Finding::IDLE_GPU, {},
        absl::StrCat(NameOf(unused), Is(unused), "used by no rank", cost),
        "Ask for fewer GPUs, or run more ranks. If none is used, see whether the program "
        "was built and started for GPUs.");
  } else {
    double busy = 0;
    for (const JobGpu* each : idle) busy += each->gpu.busy_share();
    const std::vector<int> ranks = RanksOn(idle);
    const std::optional<Account> account = AccountOfRanks(known, ranks);
    finding = MakeFinding(
        v1::Finding::IDLE_GPU, ranks,
        absl::StrCat(NameOf(idle), Is(idle), "busy for only ", FormatShare(busy, idle.size()),
                     " of the time",
                     account ? absl::StrCat(": the time of ", Who(known, ranks), " goes to ",
                                            account->Text())
                             : cost),
        "Move more of the work to the GPU, overlap it with what the ranks do meanwhile, or let "
        "several ranks share one. `ranktap sample` shows what they compute.");
  }
  for (const Gpus* gpus : {&crowded, &unused, &idle}) AddDevices(known, *gpus, finding);
  if (const auto account = AccountOf(known, [](const v1::Rank&) { return true; }))
    finding.add_evidence("estimated, the ranks' time: " + account->Text());
  finding.set_cost_ns(static_cast<int64_t>(cost_ns));
  return {finding};
}

// A busy GPU is meant to run into its power limit, so that counts only if it costs much of its
// clock.
bool IsThrottled(const v1::Gpu& gpu, double best_megahertz) {
  const double slowed_ns = gpu.slowed_share() * static_cast<double>(gpu.watched_ns());
  if (slowed_ns < kLeastCostNs ||
      (gpu.slowed_share() < kLeastShare && slowed_ns < 300 * kLeastCostNs))
    return false;
  const bool is_only_power = gpu.slowed_by_size() == 1 && gpu.slowed_by(0) == kPowerLimitCause;
  return !is_only_power ||
         (gpu.has_megahertz() &&
          gpu.megahertz() < std::max(0.85 * best_megahertz, 0.6 * gpu.most_megahertz()));
}

Findings FindSlowGpus(const JobFacts& known) {
  const std::vector<JobGpu> all = JobGpus::Of(known.ranks);
  std::map<std::string, double> best_megahertz;  // By model.
  for (const JobGpu& each : all)
    best_megahertz[each.gpu.model()] =
        std::max(best_megahertz[each.gpu.model()], each.gpu.megahertz());
  const auto is_throttled = [&](const JobGpu& each) {
    return IsThrottled(each.gpu, best_megahertz[each.gpu.model()]);
  };
  const Gpus slow =
      Those(all, [&](const JobGpu& each) { return each.gpu.errors() > 0 || is_throttled(each); });
  if (slow.empty()) return {};
  const JobGpu& worst = **std::ranges::max_element(slow, {}, [](const JobGpu* each) {
    return std::pair(each->gpu.errors(), each->gpu.slowed_share());
  });
  const v1::Gpu& gpu = worst.gpu;

  const std::vector<int> ranks = RanksOn(slow);
  const std::optional<Account> theirs = AccountOfRanks(known, ranks);
  const std::optional<Account> others = AccountOf(known, [&](const v1::Rank& rank) {
    return std::ranges::any_of(rank.gpus(), &v1::Gpu::is_used) &&
           !std::ranges::binary_search(ranks, rank.rank());
  });
  const double later =
      theirs && others ? theirs->share(Account::kGpuWait) - others->share(Account::kGpuWait) : 0;
  const bool are_late = later >= kLeastShare / 2;
  const double lost_clock =
      gpu.has_megahertz() && is_throttled(worst)
          ? 1 - gpu.megahertz() / std::max({best_megahertz[gpu.model()], gpu.most_megahertz(), 1.0})
          : 0;
  const std::string fault = gpu.errors() > 0
                                ? absl::StrCat(" reports ", Plural(gpu.errors(), "error"), " (",
                                               absl::StrJoin(gpu.error_kinds(), ", "), ")")
                                : " is slowed by " + absl::StrJoin(gpu.slowed_by(), " and ");
  v1::Finding finding = MakeFinding(
      v1::Finding::SLOW_GPU, ranks,
      absl::StrCat(
          worst.Name(), fault,
          slow.size() > 1
              ? absl::StrCat(", as one of ", slow.size(), " that are slowed or report errors")
              : "",
          are_late ? absl::StrCat(", which makes ", Who(known, ranks), " late") : "", ": ",
          are_late ? absl::StrCat(
                         Verb(ranks, "it waits", "they wait"), " for a GPU ",
                         FormatShare(theirs->share(Account::kGpuWait), 1), " of the time, against ",
                         FormatShare(others->share(Account::kGpuWait), 1), " for the others")
          : worst.ranks.empty()
              ? "no rank is known to use it"
              : absl::StrCat(Who(known, worst.ranks), Verb(worst.ranks, " uses it", " use it"))),
      gpu.errors() > 0
          ? "Look the error up in its maker's list. Some are the program's own, such as a bad "
            "address in a kernel. For the rest, try another node, and tell its administrators."
          : "Try another node, as with --exclude, and tell its administrators.");
  if (gpu.has_slowed_share() && is_throttled(worst))
    finding.add_evidence(absl::StrCat(
        "it worked at a lowered clock for ", FormatShare(gpu.slowed_share(), 1), " of the time",
        gpu.has_most_megahertz() ? absl::StrCat("; its highest is ", gpu.most_megahertz(), " MHz")
                                 : ""));
  AddDevices(known, slow, finding);
  finding.set_cost_ns(static_cast<int64_t>(
      static_cast<double>(gpu.watched_ns()) *
      (are_late ? later : lost_clock * (theirs ? theirs->share(Account::kGpuWait) : 0))));
  const auto is_slowed = [](const Step& step) { return step.window.Total()[kGpuSlowedTime] > 0; };
  if (const auto first = std::ranges::find_if(known.history, is_slowed);
      first != known.history.end() && gpu.errors() == 0) {
    const auto last = std::find_if(known.history.rbegin(), known.history.rend(), is_slowed);
    finding.set_begin_ns(first->begin_ns);
    finding.set_end_ns(last - known.history.rbegin() < 3 ? 0 : last[-1].begin_ns);
  }
  return {finding};
}

}  // namespace

SlowRules GpuRules() { return {FindIdleGpus, FindSlowGpus}; }

}  // namespace ranktap::diagnose
