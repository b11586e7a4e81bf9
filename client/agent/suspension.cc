#include "client/agent/suspension.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "client/segment/clock.h"
#include "core/os/system.h"

namespace ranktap::agent {

Suspension::Suspension(absl::Time now) : looked_at_(now) {
  if (pid_t task = 0; absl::SimpleAtoi(Variable("SLURM_TASK_PID"), &task))
    slurm_task_.emplace(task);
}

bool Suspension::Follow(std::span<Rank* const> ranks, absl::Time now) {
  if (now < due()) return false;
  const absl::Duration gap = now - std::exchange(looked_at_, now);
  std::vector<Rank*> active;
  uint64_t cpu_ns = 0;
  for (Rank* rank : ranks) {
    cpu_ns += rank->CpuNanoseconds();
    if (rank->IsActive()) active.push_back(rank);
  }
  const absl::Duration cpu_time = absl::Nanoseconds(cpu_ns - std::exchange(cpu_ns_, cpu_ns));
  const bool did_hold = holds();
  const bool were_all_stopped = std::exchange(
      are_all_stopped_, !active.empty() && std::ranges::all_of(active, [](const Rank* rank) {
        return rank->process().IsStopped();
      }));
  is_announced_ = !active.empty() && IsAnnounced();

  // An agent that was merely busy has kept watch.
  const uint64_t own_cpu_ns = segment::NanosecondsOn(CLOCK_THREAD_CPUTIME_ID);
  const absl::Duration away =
      gap - absl::Nanoseconds(own_cpu_ns - std::exchange(own_cpu_ns_, own_cpu_ns));
  const bool was_absent = away > 4 * kLookEvery;
  const bool froze_together = was_absent && (did_hold || cpu_time < gap / 4);
  // A stop began or ended halfway between two looks, for all that is known.
  absl::Duration suspended;
  if (were_all_stopped || are_all_stopped_ || froze_together)
    suspended = were_all_stopped && are_all_stopped_ ? gap : gap - kLookEvery / 2;
  for (Rank* rank : active) {
    if (suspended > absl::ZeroDuration()) rank->AddSuspension(suspended, were_all_stopped);
    if (RankSegment* segment = rank->segment())
      segment->watch().Excuse(std::max(suspended, was_absent ? away : absl::ZeroDuration()));
  }
  return holds() != did_hold;
}

// If the freeze does not follow soon, someone has stopped the task for another reason.
bool Suspension::IsAnnounced() {
  constexpr int kMostLooks = 10;
  looks_at_stopped_task_ = slurm_task_ && slurm_task_->IsStopped() ? looks_at_stopped_task_ + 1 : 0;
  return looks_at_stopped_task_ > 0 && looks_at_stopped_task_ <= kMostLooks;
}

}  // namespace ranktap::agent
