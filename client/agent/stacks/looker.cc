#include "client/agent/stacks/looker.h"

#include <algorithm>

#include "core/os/clock.h"

namespace ranktap::agent {
namespace {

constexpr absl::Duration kShortestInterval = absl::Milliseconds(20);
constexpr double kShareOfCore = 0.015;

}  // namespace

Looker::Looker(Unwinder& unwinder)
    : unwinder_(unwinder), loop_(kShareOfCore, [this] { return LookAtNext(); }) {}

void Looker::Add(int rank, pid_t pid, bool expects_mpi) {
  const absl::MutexLock lock(&mutex_);
  ranks_[rank] = {pid, expects_mpi};
  if (!loop_.Start()) ranks_[rank].obstacle = "the agent could not start a thread; see `ulimit -u`";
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
absl::Duration Looker::LookAtNext() {
  // As when Slurm has frozen the agent with the ranks.
  if (SteadyNow() - paused_at_ > absl::Seconds(2)) returned_at_ = SteadyNow();
  auto next = watches_.upper_bound(last_rank_);
  if (next == watches_.end()) {
    FollowRanks();
    next = watches_.begin();
  }
  if (next != watches_.end()) {
    Watch& watch = next->second;
    last_rank_ = next->first;
    if (std::optional<Look> look = watch.taker.Next())
      Count(last_rank_, watch, *std::move(look), SteadyNow(), watch.counted_until < returned_at_);
  }
  paused_at_ = SteadyNow();
  return kShortestInterval / std::max<ptrdiff_t>(std::ssize(watches_), 1);
}

void Looker::FollowRanks() {
  const absl::MutexLock lock(&mutex_);
  for (const auto& [number, rank] : ranks_) {
    if (rank.is_dropped) {
      watches_.erase(number);
    } else if (!watches_.contains(number)) {
      watches_.emplace(number, Watch{{rank.pid, rank.expects_mpi, unwinder_}, SteadyNow()});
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
