#include "client/agent/tree_link.h"

namespace ranktap::agent {

using segment::Mailbox;

std::optional<TreeLink> TreeLink::Of(RankSegment& rank, absl::Duration period) {
  const int size = rank.header().tree_size.load(std::memory_order_acquire);
  const int position = rank.header().tree_position;
  if (position < 0 || position >= size) return std::nullopt;
  return TreeLink(rank, position, size, period);
}

void TreeLink::Advance(absl::Time now, bool giving_up, v1::Delivery& delivery) {
  Collect(now);
  const Reducer::Output output = reducer_.Advance(now, giving_up);
  for (const Window& window : output.straight) *delivery.add_windows() = window.Encode();
  // What has gone straight meanwhile would only be dropped at the top.
  if (!output.straight.empty()) unposted_.clear();
  for (const Window& window : output.up) {
    v1::Delivery mail;
    *mail.add_windows() = window.Encode();
    mail.mutable_windows(0)->set_by_tree(true);
    // A window too large for the mailbox is reduced enough, and leaves the tree here.
    if (reducer_.is_root() || mail.ByteSizeLong() > Mailbox::kCapacity) {
      delivery.MergeFrom(mail);
    } else if (unposted_.size() + mail.ByteSizeLong() <= Mailbox::kCapacity) {
      mail.AppendToString(&unposted_);
    }
  }

  Mailbox& up = leader_->mail().up;
  if (!unposted_.empty() && up.size.load(std::memory_order_acquire) == 0) {
    up.size.store(unposted_.copy(up.bytes, Mailbox::kCapacity), std::memory_order_release);
    unposted_.clear();
    ring_at_ = now;
  }
  // Each ring costs the leader some microseconds, so there are few, and only while there is cause.
  const bool has_cause =
      !giving_up && (reducer_.is_gathering() || !unposted_.empty() || ring_at_ == now);
  if (has_cause && now >= ring_at_) {
    leader_->Ring();
    ring_at_ = now + period_ / 8;
  }
  due_ = has_cause || reducer_.is_holding() ? now + period_ / 16 : absl::InfiniteFuture();
}

void TreeLink::Collect(absl::Time now) {
  for (Mailbox& mailbox : leader_->mail().arrived) {
    const uint32_t size = mailbox.size.load(std::memory_order_acquire);
    if (size == 0) continue;
    v1::Delivery mail;
    const bool is_sound =
        size <= Mailbox::kCapacity && mail.ParseFromArray(mailbox.bytes, static_cast<int>(size));
    mailbox.size.store(0, std::memory_order_release);
    if (!is_sound) continue;
    for (const v1::Window& window : mail.windows()) reducer_.Receive(Window::Decode(window), now);
  }
}

}  // namespace ranktap::agent
