#include "client/agent/pace.h"

#include <algorithm>
#include <utility>

namespace ranktap::agent {

v1::Progress Pace::Follow(Point first, Point latest, double total) {
  constexpr double kHorizonSeconds = 150;
  if (!older_) older_ = newer_ = last_ = first;
  // The program has begun to count again.
  if (latest.done < std::exchange(last_, latest).done) older_ = newer_ = latest;
  if (latest.at - newer_.at > kHorizonSeconds) older_ = std::exchange(newer_, latest);

  v1::Progress progress;
  progress.set_done(latest.done);
  progress.set_total(total);
  if (!(latest.at > older_->at && latest.done > older_->done)) return progress;
  progress.set_per_second((latest.done - older_->done) / (latest.at - older_->at));
  if (total > latest.done)
    progress.set_remaining_ns(
        static_cast<int64_t>(std::min(1e9 * (total - latest.done) / progress.per_second(), 1e18)));
  return progress;
}

}  // namespace ranktap::agent
