#include "client/agent/stall_stacks.h"

#include <algorithm>
#include <set>

#include "client/agent/background.h"

namespace ranktap::agent {

StallStacks::StallStacks(Inspector& inspector, absl::Duration limit, absl::Duration period)
    : inspector_(inspector),
      take_after_(std::max(limit - std::max(2 * period, absl::Seconds(2)), limit / 3)),
      retake_after_(std::max(limit, absl::Seconds(2))) {}

void StallStacks::Follow(std::span<Rank* const> ranks, absl::Time now, v1::Heartbeat& heartbeat) {
  std::set<int> standing;
  for (const v1::Standing& each : heartbeat.standings()) {
    if (absl::Nanoseconds(each.idle_ns()) >= take_after_) standing.insert(each.rank());
  }
  bool has_lost_some = false;
  for (auto& [rank, stands] : still_stands_)
    has_lost_some |= !standing.contains(rank) && std::exchange(stands, false);
  if (has_lost_some) Publish(heartbeat);

  const bool has_all = std::ranges::all_of(
      standing, [&](int rank) { return still_stands_.contains(rank) && still_stands_[rank]; });
  if (taking_.valid() || standing.empty() || (has_all && now < taken_at_ + retake_after_)) return;
  std::vector<Rank*> chosen;
  for (Rank* rank : ranks) {
    if (!standing.contains(rank->number())) continue;
    chosen.push_back(rank);
    still_stands_[rank->number()] = true;
  }
  taken_at_ = now;
  taking_ = inspector_.TakeStacks(chosen, false);
}

bool StallStacks::Collect(v1::Heartbeat& heartbeat) {
  if (!IsReady(taking_)) return false;
  counts_ = taking_.get();
  ++revision_;
  Publish(heartbeat);
  return true;
}

// Losing a rank makes no new revision, so a collector keeps what it had of that one.
void StallStacks::Publish(v1::Heartbeat& heartbeat) {
  v1::Stacks& stacks = *heartbeat.mutable_stacks() = {};
  for (const auto& [rank, stands] : still_stands_)
    stands ? stacks.add_ranks(rank) : counts_.Forget(rank);
  stacks.set_node(heartbeat.node());
  stacks.set_revision(revision_);
  stacks.set_is_final(true);
  counts_.Encode(stacks);
  if (stacks.stacks().empty()) heartbeat.clear_stacks();
}

}  // namespace ranktap::agent
