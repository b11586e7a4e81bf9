#include "server/diagnose/ending.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "core/model/job_end.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/codec.h"

namespace ranktap::diagnose {
namespace {

using Cause = Ending::Cause;
using RankRecords = std::vector<v1::Rank>;

// Nodes, and `ranktap run`, agree on the job's start only to about this.
constexpr int64_t kSlackNs = 1'000'000'000;
// A launcher takes this long to end the other ranks after MPI_Abort.
constexpr int64_t kAbortTakesNs = 2'000'000'000;

constexpr char kUnseenNotice[] =
    "Its agent was not heard at its end, as when Slurm kills both. Its figures stop at the last "
    "report, and whatever it did after that is missing.";

bool WasSeenToDie(const v1::Rank& rank) {
  return rank.state() == v1::Rank::DIED && !rank.end_is_unseen();
}

// No rank sends itself these.
bool WasSignalled(const v1::Rank& rank) {
  return AsksToEnd(rank.signal()) || rank.signal() == SIGUSR1 || rank.signal() == SIGUSR2;
}

// Those that the processor, or abort(), raises in the process itself.
bool IsFault(int signal) {
  return std::ranges::count(std::array{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS},
                            signal) > 0;
}

absl::Time LastSeenAt(const v1::Rank& rank) {
  return FromProto(rank.has_end_time() ? rank.end_time() : rank.read_time());
}

// Launchers kill the survivors of a crash, so a death by their signals is the less likely cause.
const v1::Rank* FirstToDie(const RankRecords& ranks) {
  const auto order = [](const v1::Rank& rank) {
    return std::tuple(DiedFromOutside(rank), WasSignalled(rank) || rank.lost_its_launcher(),
                      LastSeenAt(rank));
  };
  const v1::Rank* first = nullptr;
  for (const v1::Rank& rank : ranks) {
    if (WasSeenToDie(rank) && (first == nullptr || order(rank) < order(*first))) first = &rank;
  }
  return first;
}

// A launcher or a scheduler kills all ranks at once, and any of them is the first. So a rank that
// was killed is the cause only if others were seen to outlive it, and none beside it went with it.
bool WasKilledAlone(const RankRecords& ranks, const v1::Rank& first) {
  constexpr int64_t kAcrossNodesNs = 100'000'000;
  const bool has_unseen = std::ranges::any_of(ranks, &v1::Rank::end_is_unseen);
  bool was_outlived = ranks.size() == 1;
  for (const v1::Rank& other : ranks) {
    if (&other == &first) continue;
    const absl::Duration later = LastSeenAt(other) - LastSeenAt(first);
    if (other.node() == first.node() && other.has_end_time()) {
      if (later < absl::Microseconds(100)) return false;
      was_outlived |= !has_unseen;
    }
    was_outlived |=
        other.state() == v1::Rank::FINISHED || (later > absl::Nanoseconds(kAcrossNodesNs) &&
                                                ReadAtNs(other) - ReadAtNs(first) > kAcrossNodesNs);
  }
  return was_outlived;
}

std::string DeathOf(const v1::Rank& rank) {
  return absl::StrCat("rank ", rank.rank(), " on ", rank.node(), " ", rank.ending(),
                      rank.lost_its_launcher()   ? ", after a process that had started it ended"
                      : rank.signal() == SIGTERM ? ", as when a job is cancelled"
                                                 : "");
}

std::string TimeLimitAt(const v1::Job& job, absl::Time time) {
  const absl::Duration slack = absl::Seconds(2);  // The limit is known to the second.
  if (!job.scheduler().has_limit_time() || time + slack < FromProto(job.scheduler().limit_time()))
    return "";
  const int64_t limit_ns = job.scheduler().time_limit_ns();
  return "it reached its time limit" + (limit_ns == 0 ? "" : " of " + FormatTime(limit_ns));
}

// SIGUSR1 and its like often ask for a checkpoint, so they explain only a death by that very
// signal.
std::string SignalAt(const v1::CommandEnd& end, int64_t at_ns, int signal) {
  const absl::Duration since = absl::Nanoseconds(at_ns) - absl::Nanoseconds(end.signal_ns());
  const bool explains = end.signal() != 0 && (AsksToEnd(end.signal()) || end.signal() == signal) &&
                        since > -absl::Nanoseconds(kSlackNs) &&
                        since < absl::Seconds(kSignalExplainsSeconds);
  return explains ? "its command was sent " + SignalName(end.signal()) : "";
}

Ending OfSeenDeath(const RankRecords& ranks, const v1::Job& job, const v1::Rank& first) {
  // Slurm is late with its limit, and a rank may fail by itself meanwhile.
  const absl::Time time = DiedFromOutside(first) ? LastSeenAt(first) : absl::InfinitePast();
  if (first.ran_out_of_memory()) return {Cause::kRank, &first, DeathOf(first)};
  if (std::string cause = OutsideCauseAt(job, time, ReadAtNs(first), first.signal());
      !cause.empty())
    return {Cause::kOutside, &first,
            IsFault(first.signal()) ? cause + ", and then " + DeathOf(first) : cause};
  // The launcher may have ended it because of one whose own end could not be read.
  for (const v1::Rank& rank : ranks) {
    if (rank.state() == v1::Rank::ENDED && DiedFromOutside(first) &&
        LastSeenAt(rank) < LastSeenAt(first))
      return {Cause::kUnknown, &first,
              absl::StrCat(DeathOf(first), ", after rank ", rank.rank(),
                           " had ended in a way that could not be read")};
  }
  if (first.lost_its_launcher() || WasSignalled(first))
    return {Cause::kOutside, &first, DeathOf(first)};
  // A launcher passes SIGALRM, SIGXCPU and their like on to all its ranks.
  if (!DiedFromOutside(first) && first.signal() != 0 && !IsFault(first.signal()) &&
      std::ranges::count(ranks, first.signal(), &v1::Rank::signal) > 1)
    return {Cause::kUnknown, &first, DeathOf(first) + ", and was not the only one"};
  if (!DiedFromOutside(first) || WasKilledAlone(ranks, first))
    return {Cause::kRank, &first, DeathOf(first)};
  for (const v1::Rank& rank : ranks) {
    if (WasSeenToDie(rank) && (rank.lost_its_launcher() || WasSignalled(rank)) &&
        LastSeenAt(rank) <= LastSeenAt(first) + absl::Microseconds(100))
      return {Cause::kOutside, &rank, DeathOf(rank)};
  }
  return {Cause::kUnknown, &first, DeathOf(first) + ", and was not seen to go before the others"};
}

// When the job is known to have been over, or zero.
int64_t OverAtNs(const v1::Job& job, const RankRecords& ranks) {
  if (job.command_end().exit_ns() != 0) return job.command_end().exit_ns();
  const auto aborter = std::ranges::find_if(ranks, &v1::Rank::called_abort);
  return aborter == ranks.end() ? 0 : ReadAtNs(*aborter) + kAbortTakesNs;
}

}  // namespace

std::optional<Ending> EndingOf(const RankRecords& ranks, const v1::Job& job) {
  if (std::ranges::count(ranks, v1::Rank::DIED, &v1::Rank::state) == 0) return std::nullopt;
  const v1::CommandEnd& end = job.command_end();
  const v1::Rank* first = FirstToDie(ranks);
  if (end.is_stall_kill())
    return Ending{Cause::kStallKill, first, "ranktap ended its command, as --kill-on-stall asks"};
  if (first != nullptr) return OfSeenDeath(ranks, job, *first);
  std::string cause = OutsideCauseAt(
      job, FromProto(job.start_time()) + absl::Nanoseconds(end.exit_ns()), end.exit_ns());
  if (!cause.empty()) return Ending{Cause::kOutside, nullptr, std::move(cause)};
  return Ending{Cause::kUnknown, nullptr,
                absl::StrCat("its command exited with status ", end.exit_status(),
                             ", and no rank was seen to die")};
}

std::vector<v1::Rank> SettleUnseenRanks(const v1::Job& job, RankRecords& ranks) {
  const int64_t over_at_ns = OverAtNs(job, ranks);
  const auto was_running = [](const v1::Rank& rank) {
    return rank.state() == v1::Rank::RUNNING || rank.end_is_unseen();
  };
  const bool is_over = over_at_ns != 0 && std::ranges::none_of(ranks, [&](const v1::Rank& rank) {
                         return was_running(rank) && ReadAtNs(rank) - kSlackNs > over_at_ns;
                       });
  RankRecords changed;
  for (v1::Rank& rank : ranks) {
    if (!was_running(rank) || rank.end_is_unseen() == is_over) continue;
    rank.set_end_is_unseen(is_over);
    rank.set_ending_is_unknown(is_over);
    rank.set_state(is_over ? v1::Rank::DIED : v1::Rank::RUNNING);
    rank.set_ending(is_over ? "ended with the job, unseen" : "");
    auto& notices = *rank.mutable_notices();
    notices.erase(std::remove(notices.begin(), notices.end(), kUnseenNotice), notices.end());
    if (is_over) rank.add_notices(kUnseenNotice);
    changed.push_back(rank);
  }
  return changed;
}

int64_t ReadAtNs(const v1::Rank& rank) {
  const uint64_t read_ns = rank.read_ns() > 0 ? rank.read_ns() : Decode(rank.totals())[kTime];
  return static_cast<int64_t>(std::min<uint64_t>(read_ns, INT64_MAX / 2));  // Safe to add to.
}

bool DiedFromOutside(const v1::Rank& rank) {
  return WasSignalled(rank) || rank.signal() == SIGKILL || rank.ending_is_unknown() ||
         rank.lost_its_launcher();
}

std::string OutsideCauseAt(const v1::Job& job, absl::Time time, int64_t at_ns, int signal) {
  std::string limit = TimeLimitAt(job, time);
  return limit.empty() ? SignalAt(job.command_end(), at_ns, signal) : limit;
}

}  // namespace ranktap::diagnose
