#include "server/diagnose/assess.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/ending.h"

namespace ranktap::diagnose {
namespace {

// A job that was killed while it was suspended says nothing more.
constexpr absl::Duration kLongestSuspension = absl::Hours(24);

// Ranks were read at different times, so their shares compare and their totals do not.
std::string HowTimeIsSpent(const std::vector<v1::Rank>& ranks) {
  struct Load {
    double computing;
    int rank;
  };
  std::vector<Load> loads;
  double mean = 0;
  double in_files = 0;
  double queued = 0;
  for (const v1::Rank& rank : ranks) {
    const Figures totals = LessSuspensions(Decode(rank.totals()));
    if (totals[kTime] == 0) continue;
    const auto share = [&](Metric metric) {
      return static_cast<double>(totals[metric]) / static_cast<double>(totals[kTime]);
    };
    loads.push_back({1 - share(kMpiTime) - share(kIoTime), rank.rank()});
    in_files += share(kIoTime);
    queued += share(kQueueTime);
    mean += loads.back().computing;
  }
  if (loads.empty()) return "Nothing has been measured yet.";
  mean /= static_cast<double>(loads.size());
  in_files /= static_cast<double>(loads.size());
  const auto [least, most] = std::minmax_element(
      loads.begin(), loads.end(), [](Load a, Load b) { return a.computing < b.computing; });
  const std::string in_mpi =
      absl::StrCat("MPI takes ", FormatShare(1 - mean - in_files, 1), " of the time",
                   in_files < 0.005 ? "" : " and file I/O " + FormatShare(in_files, 1));
  if (most->computing - mean > 0.1) {
    return absl::StrFormat(
        "Unbalanced: rank %d computes %s of the time and rank %d only %s, so %s.", most->rank,
        FormatShare(most->computing, 1), least->rank, FormatShare(least->computing, 1), in_mpi);
  }
  if (queued /= static_cast<double>(loads.size()); queued >= 0.25)
    return absl::StrCat("Short of cores: ranks wait for one for ", FormatShare(queued, 1),
                        " of the time, and ", in_mpi, ".");
  const char* mostly = mean >= 0.5                 ? "computing"
                       : in_files > (1 - mean) / 2 ? "reading and writing"
                                                   : "communicating";
  return absl::StrCat("Mostly ", mostly, ": ", in_mpi,
                      loads.size() > 1 ? ", and no rank holds the others up." : ".");
}

// Ranks that still run were read at different times, so they are scaled to the longest.
v1::Efficiency EfficiencyOf(const std::vector<v1::Rank>& ranks, double duration_ns) {
  NodeSizes sizes;
  Loads loads;
  for (const v1::Rank& rank : ranks) {
    const Figures totals = LessSuspensions(Decode(rank.totals()));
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

}  // namespace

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

void Assess(const std::vector<v1::Rank>& ranks, v1::Job& job) {
  Spreads totals;
  absl::flat_hash_set<std::string> nodes;
  int running = 0;
  int unseen = 0;
  uint64_t longest_unsuspended_ns = 0;
  for (const v1::Rank& rank : ranks) {
    const Figures figures = Decode(rank.totals());
    totals.Add(rank.rank(), figures);
    longest_unsuspended_ns = std::max(longest_unsuspended_ns, LessSuspensions(figures)[kTime]);
    unseen += rank.end_is_unseen() ? 1 : 0;
    nodes.insert(rank.node());
    running += rank.state() == v1::Rank::RUNNING ? 1 : 0;
  }
  *job.mutable_totals() = Encode(totals);
  job.set_duration_ns(static_cast<int64_t>(totals[kTime].max));
  job.set_measured_ranks(static_cast<int>(ranks.size()));
  job.set_running_ranks(running);
  job.set_unseen_ranks(unseen);
  job.set_nodes(static_cast<int>(nodes.size()));
  job.set_memory_limit_bytes(MemoryForEach(ranks));
  if (!job.mpi_library().empty())
    *job.mutable_efficiency() = EfficiencyOf(ranks, static_cast<double>(longest_unsuspended_ns));
  if (const v1::Progress* progress = SlowestProgress(ranks)) *job.mutable_progress() = *progress;

  job.clear_ending();
  if (const std::optional<Ending> ending = EndingOf(ranks, job)) {
    job.set_state(v1::Job::ABORTED);
    job.set_ending(ending->text);
    job.set_verdict(absl::StrCat("Aborted: ", job.ending(), ".", WhatIsMissing(job, ranks)));
    return;
  }
  job.set_state(running > 0 || ranks.empty() ? v1::Job::RUNNING : v1::Job::FINISHED);
  job.set_verdict(job.mpi_library().empty() ? "One process, with no MPI calls measured."
                                            : HowTimeIsSpent(ranks));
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
