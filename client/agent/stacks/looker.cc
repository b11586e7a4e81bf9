#include "client/agent/stacks/looker.h"

#include <algorithm>
#include <random>
#include <thread>

#include "absl/time/clock.h"
#include "client/segment/clock.h"
#include "core/os/clock.h"

namespace ranktap::agent {
namespace {

constexpr absl::Duration kShortestInterval = absl::Milliseconds(20);
constexpr double kShareOfCore = 0.015;

absl::Duration CpuTimeOfLooker() {
  return absl::Nanoseconds(segment::NanosecondsOn(CLOCK_THREAD_CPUTIME_ID));
}

}  // namespace

void Looker::Add(int rank, pid_t pid, bool expects_mpi) {
  const absl::MutexLock lock(&mutex_);
  ranks_[rank] = {pid, expects_mpi};
  try {
    if (!is_running_) std::thread([this] { Run(); }).detach();
    is_running_ = true;
  } catch (const std::system_error&) {
    ranks_[rank].obstacle = "the agent could not start a thread; see `ulimit -u`";
  }
}

void Looker::Drop(int rank) {
  const absl::MutexLock lock(&mutex_);
  ranks_.at(rank).is_dropped = true;
}

Looker::Report Looker::ReportOn(int rank) {
  const absl::MutexLock lock(&mutex_);
  const Rank& known = ranks_.at(rank);
  return {known.tally.seen(), known.obstacle, known.mpi_library};
}

void Looker::Encode(v1::Stacks& stacks) {
  const absl::MutexLock lock(&mutex_);
  callers_.Encode(stacks);
}

// On a full node this thread displaces a rank, and the others soon wait for that one. So it wakes
// for each look alone, or it would find them in MPI because of itself.
void Looker::Run() {
  std::map<int, Watch> watches;
  // Pauses vary, or a program's own rhythm might match them.
  std::minstd_rand random(getpid());
  std::uniform_real_distribution jitter(0.5, 1.5);
  absl::Duration cost = absl::Microseconds(100);  // Of a look.
  absl::Time returned_at = absl::InfinitePast();
  for (;;) {
    FollowRanks(watches);
    if (watches.empty()) absl::SleepFor(kShortestInterval);
    for (auto& [number, watch] : watches) {
      const absl::Duration spent = CpuTimeOfLooker();
      const absl::Duration pause =
          std::max(kShortestInterval / std::ssize(watches), cost / kShareOfCore) * jitter(random);
      const absl::Time due = SteadyNow() + pause;
      absl::SleepFor(pause);
      // As when Slurm has frozen the agent with the ranks.
      if (SteadyNow() - due > absl::Seconds(2)) returned_at = SteadyNow();
      if (std::optional<Look> look = watch.taker.Next())
        Count(number, watch, *std::move(look), SteadyNow(), watch.counted_until < returned_at);
      // A look that has read a file's symbols says nothing of the next.
      cost += (std::min(CpuTimeOfLooker() - spent, 4 * cost) - cost) / 64;
    }
  }
}

void Looker::FollowRanks(std::map<int, Watch>& watches) {
  const absl::MutexLock lock(&mutex_);
  for (const auto& [number, rank] : ranks_) {
    if (rank.is_dropped) {
      watches.erase(number);
    } else if (!watches.contains(number)) {
      watches.emplace(number, Watch{{rank.pid, rank.expects_mpi, unwinder_}, SteadyNow()});
    }
  }
}

void Looker::Count(int rank, Watch& watch, Look look, absl::Time now, bool was_absent) {
  const auto time_ns = static_cast<uint64_t>(
      absl::ToInt64Nanoseconds(now - std::exchange(watch.counted_until, now)));
  const absl::MutexLock lock(&mutex_);
  Rank& known = ranks_.at(rank);
  known.tally.Add(look, time_ns, was_absent ? 0 : time_ns);
  known.obstacle = watch.taker.obstacle();
  known.mpi_library = watch.taker.mpi_library();
  if (look.where == Look::Where::kInMpi) callers_.Add(rank, {std::move(look.stack)}, time_ns);
}

}  // namespace ranktap::agent
