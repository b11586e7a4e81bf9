// Joins a Reducer to the mailboxes of the node's leader rank, which carries windows between nodes
// (see client/segment/mail.h). The Node has one if one of its ranks is a leader.

#pragma once

#include <optional>
#include <string>

#include "client/agent/rank_segment.h"
#include "client/agent/reducer.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap::agent {

// Times are SteadyNow()'s.
class TreeLink {
 public:
  // Nothing unless the rank has become a leader.
  static std::optional<TreeLink> Of(RankSegment& rank, absl::Duration period);

  Reducer& reducer() { return reducer_; }

  // Moves what can be moved, and adds to `delivery` what is for the collector.
  void Advance(absl::Time now, bool giving_up, v1::Delivery& delivery);
  absl::Time due() const { return due_; }

 private:
  TreeLink(RankSegment& leader, int position, int size, absl::Duration period)
      : leader_(&leader), reducer_(position, size, period), period_(period) {}

  void Collect(absl::Time now);

  RankSegment* leader_;
  Reducer reducer_;
  absl::Duration period_;
  std::string unposted_;  // A serialised Delivery; appending to one merges.
  absl::Time ring_at_ = absl::InfinitePast();
  absl::Time due_ = absl::InfiniteFuture();
};

}  // namespace ranktap::agent
