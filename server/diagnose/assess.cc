#include "server/diagnose/assess.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/account.h"
#include "core/wire/observed.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/ending.h"
#include "server/diagnose/layout.h"

namespace ranktap::diagnose {
namespace {

// A job that was killed while it was suspended says nothing more.
constexpr absl::Duration kLongestSuspension = absl::Hours(24);

// Ranks that still run were read at slightly different times, so they are scaled to the longest.
v1::Efficiency EfficiencyOf(const std::vector<v1::Rank>& ranks, const TotalsOf& totals_of,
                            double duration_ns) {
  NodeSizes sizes;
  Loads loads;
  for (const v1::Rank& rank : ranks) {
    const Figures totals = LessSuspensions(totals_of(rank));
    const bool is_partial = rank.state() == v1::Rank::RUNNING || rank.end_is_unseen();
    const double scale = is_partial && totals[kTime] > 0 ? duration_ns / totals.Number(kTime) : 1;
    ++sizes[rank.node()];
    loads.Add(rank.node(), scale * static_cast<double>(UsefulTime(totals)), duration_ns);
  }
  return loads.Efficiency(sizes);
}

uint64_t MemoryForEach(const std::vector<v1::Rank>& ranks) {
  std::map<std::tuple<std::string, uint64_t, uint64_t>, uint64_t> sharers;
  for (const v1::Rank& rank : ranks) {
    const v1::Resources& resources = rank.resources();
    if (resources.memory_limit_bytes() > 0)
      ++sharers[{rank.node(), resources.memory_pool(), resources.memory_limit_bytes()}];
  }
  uint64_t least = sharers.empty() ? 0 : UINT64_MAX;
  for (const auto& [pool, count] : sharers) least = std::min(least, std::get<2>(pool) / count);
  return least;
}

// That of the rank that is furthest behind, or null.
const v1::Progress* SlowestProgress(const std::vector<v1::Rank>& ranks) {
  const auto order = [](const v1::Progress& progress) {
    return std::tuple(progress.total() > 0 ? progress.done() / progress.total() : 1,
                      progress.done());
  };
  const v1::Progress* slowest = nullptr;
  for (const v1::Rank& rank : ranks) {
    if (rank.has_progress() && (slowest == nullptr || order(rank.progress()) < order(*slowest)))
      slowest = &rank.progress();
  }
  return slowest;
}

// For ranks of which none runs or has died.
v1::Job::State QuietEndOf(const std::vector<v1::Rank>& ranks) {
  if (!std::ranges::all_of(ranks, &v1::Rank::is_observed)) return v1::Job::FINISHED;
  if (std::ranges::count(ranks, v1::Rank::DETACHED, &v1::Rank::state) > 0) return v1::Job::DETACHED;
  return std::ranges::count(ranks, v1::Rank::ENDED, &v1::Rank::state) > 0 ? v1::Job::ENDED
                                                                          : v1::Job::FINISHED;
}

// The largest parts, until they make up half of the time.
std::string WhatMostly(const Figures& vitals, const std::optional<Account>& account) {
  const double in_mpi = vitals.Number(kMpiTime) + vitals.Number(kPollingTime);
  std::vector<std::pair<double, const char*>> parts = {
      {static_cast<double>(UsefulTime(vitals)), "outside MPI"},
      {in_mpi, Account::NamesOf(Account::kMpi).doing},
      {vitals.Number(kIoTime), Account::NamesOf(Account::kFiles).doing}};
  if (account) {
    parts.clear();
    for (Account::Part part : Account::kParts)
      parts.emplace_back(account->ns(part), Account::NamesOf(part).doing);
    if (SleepsBesideWorkers(vitals))
      parts[Account::kCompute].first += std::exchange(parts[Account::kSleep].first, 0);
  }
  std::ranges::stable_sort(parts, std::greater(), [](const auto& part) { return part.first; });
  std::string text;
  for (double named = 0; const auto& [time, doing] : parts) {
    absl::StrAppend(&text, text.empty() ? "" : ", or ", doing);
    if (2 * (named += time) >= vitals.Number(kTime)) break;
  }
  return text;
}

}  // namespace

bool HasEfficiency(const v1::Job& job) { return !job.mpi_library().empty() && KnowsMpiTime(job); }

std::string HowTimeIsSpent(const v1::Job& job, const Figures& vitals) {
  constexpr int64_t kShortestJudgedNs = 1'000'000'000;
  if (!KnowsMpiTime(vitals)) return "Observed from outside, where its time in MPI cannot be seen";
  if (job.mpi_library().empty())
    return absl::StrCat(job.ranks() == 1 ? "One process" : FormatCount(job.ranks()) + " processes",
                        ", with no MPI calls ", IsOnlyObserved(job) ? "seen" : "measured");
  if (vitals[kTime] == 0) return "Nothing has been measured yet";
  // The totals of a running job may be older than its history.
  const int64_t length_ns = std::max(
      job.duration_ns(), job.running_ranks() > 0 ? (job.periods() - 1) * job.period_ns() : 0);
  if (length_ns < kShortestJudgedNs)
    return absl::StrCat(
        job.running_ranks() > 0 ? "Too early to judge: it has " : "Too short to judge: it ",
        IsOnlyObserved(job) ? (job.running_ranks() > 0 ? "been observed" : "was observed")
                            : (job.running_ranks() > 0 ? "run" : "ran"),
        " for ", FormatTime(length_ns));
  const auto share = [&](Metric metric) { return vitals.Number(metric) / vitals.Number(kTime); };
  const std::optional<Account> account = Account::Of(vitals);
  std::vector<std::pair<const char*, double>> others = {
      {"files", account ? account->share(Account::kFiles) : share(kIoTime)},
      {"sleep between polls", share(kPollingTime)}};
  if (account)
    others.insert(others.end(), {{"waiting for a GPU", account->share(Account::kGpuWait)},
                                 {SleepsBesideWorkers(vitals) ? "waiting for threads" : "sleep",
                                  account->share(Account::kSleep)},
                                 {"waiting for a core", account->share(Account::kNoCore)}});
  std::erase_if(others, [](const auto& other) { return other.second < 0.05; });
  std::string text = absl::StrCat("Mostly ", WhatMostly(vitals, account), ": MPI takes ",
                                  job.observed_ranks() > 0 ? "an estimated " : "",
                                  FormatShare(share(kMpiTime), 1), " of the time");
  for (const auto& other : others)
    absl::StrAppend(&text, &other == &others.back() ? " and " : ", ", other.first, " ",
                    FormatShare(other.second, 1));
  if (const ThreadTimes threads = account ? ThreadTimes::Of(vitals, *account) : ThreadTimes();
      threads.all_ns > 1.5 * vitals.Number(kTime))
    absl::StrAppend(&text, "; its threads compute for ",
                    FormatShare(threads.useful_ns, threads.all_ns), " of theirs");
  return text;
}

std::string WhatIsMissing(const v1::Job& job, const std::vector<v1::Rank>& ranks) {
  if (job.unseen_ranks() == 0) return "";
  int64_t earliest_ns = INT64_MAX;
  for (const v1::Rank& rank : ranks) {
    if (rank.end_is_unseen()) earliest_ns = std::min(earliest_ns, ReadAtNs(rank));
  }
  return absl::StrCat(" The end of ", Plural(job.unseen_ranks(), "rank"), " was not seen, so what ",
                      job.unseen_ranks() == 1 ? "it" : "they", " did after ",
                      FormatTime(earliest_ns), " may be missing.");
}

absl::Duration SilenceThatIsAGap(const v1::Job& job) {
  return absl::Seconds(2) + 3 * absl::Nanoseconds(job.period_ns());
}

absl::Duration SilenceThatLoses(const v1::Job& job) {
  return absl::Seconds(10) + 3 * absl::Nanoseconds(job.period_ns());
}

void Assess(const std::vector<v1::Rank>& ranks, v1::Job& job, const TotalsOf& totals_of) {
  Spreads totals;
  absl::flat_hash_set<std::string> nodes;
  int running = 0;
  int unseen = 0;
  Figures unsuspended;
  Ages ages;
  uint64_t longest_unsuspended_ns = 0;
  for (const v1::Rank& rank : ranks) {
    const Figures figures = totals_of(rank);
    totals.Add(rank.rank(), figures);
    const Figures running_time = LessSuspensions(figures);
    unsuspended.Merge(running_time);
    longest_unsuspended_ns = std::max(longest_unsuspended_ns, running_time[kTime]);
    ages.Add(rank, figures[kTime]);
    unseen += rank.end_is_unseen() ? 1 : 0;
    nodes.insert(rank.node());
    running += rank.state() == v1::Rank::RUNNING ? 1 : 0;
  }
  *job.mutable_totals() = Encode(totals);
  job.set_duration_ns(static_cast<int64_t>(totals[kTime].max));
  job.set_observed_ranks(static_cast<int>(std::ranges::count_if(ranks, &v1::Rank::is_observed)));
  job.set_measured_ranks(static_cast<int>(ranks.size()) - job.observed_ranks());
  job.set_running_ranks(running);
  job.set_unseen_ranks(unseen);
  job.set_nodes(static_cast<int>(nodes.size()));
  job.set_memory_limit_bytes(MemoryForEach(ranks));
  // If not, Examine() takes it from the history.
  if (!HasEfficiency(job)) job.clear_efficiency();
  if (HasEfficiency(job) && !ages.Differ(job)) {
    *job.mutable_efficiency() =
        EfficiencyOf(ranks, totals_of, static_cast<double>(longest_unsuspended_ns));
    AddHybridEfficiencies(unsuspended, *job.mutable_efficiency());
  }
  DescribeLayout(ranks, job);
  if (const v1::Progress* progress = SlowestProgress(ranks)) *job.mutable_progress() = *progress;

  job.clear_ending();
  if (const std::optional<Ending> ending = EndingOf(ranks, job)) {
    job.set_state(v1::Job::ABORTED);
    job.set_ending(ending->text);
    job.set_verdict(absl::StrCat("Aborted: ", job.ending(), ".", WhatIsMissing(job, ranks)));
    return;
  }
  job.set_state(running > 0 || ranks.empty() ? v1::Job::RUNNING : QuietEndOf(ranks));
  if (job.state() == v1::Job::ENDED)
    job.set_ending("its ranks have exited, and their exit status could not be read");
  if (job.state() == v1::Job::DETACHED)
    job.set_ending(std::ranges::any_of(ranks, &v1::Rank::is_superseded)
                       ? "ranktap's library then began to measure it, as a job of its own"
                       : "it was detached while it ran");
  job.set_verdict(HowTimeIsSpent(job, unsuspended) + ".");
}

void NoticeSilence(absl::Time now, v1::Job& job) {
  const absl::Duration silence = now - FromProto(job.update_time());
  if (job.state() != v1::Job::RUNNING || silence < SilenceThatLoses(job)) return;
  if (job.is_suspended() && silence < kLongestSuspension)
    return job.set_verdict(absl::StrCat("Suspended: it was being stopped when it was last heard, ",
                                        FormatTime(absl::ToDoubleNanoseconds(silence)), " ago."));
  job.set_state(v1::Job::LOST);
  job.set_is_suspended(false);
  // It fell silent before its next heartbeat was due.
  const absl::Time fell_silent = FromProto(job.update_time()) + absl::Nanoseconds(job.period_ns());
  job.set_ending(OutsideCauseAt(
      job, fell_silent, absl::ToInt64Nanoseconds(fell_silent - FromProto(job.start_time()))));
  job.set_verdict(absl::StrCat("Lost: nothing has been heard from it for ",
                               FormatTime(absl::ToDoubleNanoseconds(silence)),
                               job.ending().empty() ? "" : ", since ", job.ending(), "."));
}

void NoticeCopy(v1::Job& job) {
  if (job.state() != v1::Job::RUNNING) return;
  job.set_state(v1::Job::COPIED);
  job.set_is_suspended(false);
  job.set_verdict("Copied while it ran. " + job.verdict());
}

void NoticeMove(const std::string& host, v1::Job& job) {
  if (job.state() != v1::Job::RUNNING) return;
  job.set_state(v1::Job::MOVED);
  job.set_verdict(absl::StrCat("Moved: it now reports to the collector on ", host, "."));
}

}  // namespace ranktap::diagnose
