#include "core/delivery/outbox.h"

#include <vector>

#include "core/wire/codec.h"
#include "core/wire/window.h"

namespace ranktap {

using v1::Delivery;

void Outbox::Put(Delivery delivery) {
  if (delivery.has_job()) {
    job_.MergeFrom(delivery.job());
    *Replace({Delivery::kJobFieldNumber, 0}).mutable_job() = job_;
  }
  for (v1::Path& path : *delivery.mutable_paths()) {
    // A path keeps its first place, which is ahead of every row that uses it.
    const Subject subject = {Delivery::kPathsFieldNumber, path.id()};
    if (!sequences_.contains(subject)) Replace(subject).add_paths()->Swap(&path);
  }
  for (v1::Window& window : *delivery.mutable_windows()) {
    window_bytes_ += window_sizes_[++newest_] = window.ByteSizeLong();
    limit_ = std::max(limit_, kLeastLimitInWindows * window_sizes_[newest_]);
    parts_[newest_].add_windows()->Swap(&window);
  }
  for (v1::Snapshot& snapshot : *delivery.mutable_snapshots()) {
    Replace({Delivery::kSnapshotsFieldNumber, snapshot.rank().rank()})
        .add_snapshots()
        ->Swap(&snapshot);
  }
  for (v1::Heartbeat& heartbeat : *delivery.mutable_heartbeats()) {
    Replace({Delivery::kHeartbeatsFieldNumber, heartbeat.node()})
        .add_heartbeats()
        ->Swap(&heartbeat);
  }
  for (v1::Event& event : *delivery.mutable_events())
    Replace({Delivery::kEventsFieldNumber, event.id()}).add_events()->Swap(&event);
  for (v1::Stacks& stacks : *delivery.mutable_stacks()) {
    const Subject subject = {Delivery::kStacksFieldNumber,
                             Mix(stacks.inspection().id(), stacks.node())};
    Replace(subject).add_stacks()->Swap(&stacks);
    stacks_subjects_[newest_] = subject;
  }
  if (window_bytes_ > limit_) Coarsen();
}

Delivery Outbox::After(uint64_t sequence) const {
  Delivery delivery;
  delivery.set_version(kWireVersion);
  delivery.set_sequence(newest_);
  size_t bytes = 0;
  for (auto part = parts_.upper_bound(sequence); part != parts_.end(); ++part) {
    delivery.MergeFrom(part->second);
    bytes += part->second.ByteSizeLong();
    if (bytes >= 128 << 10) {
      delivery.set_sequence(part->first);
      break;
    }
  }
  if (sequence == 0) *delivery.mutable_job() = job_;
  return delivery;
}

void Outbox::ForgetOldestWindow() {
  const auto oldest = window_sizes_.extract(window_sizes_.begin());
  window_bytes_ -= oldest.mapped();
  parts_.erase(oldest.key());
}

void Outbox::Acknowledge(uint64_t sequence) {
  while (!window_sizes_.empty() && window_sizes_.begin()->first <= sequence) ForgetOldestWindow();
  while (!stacks_subjects_.empty() && stacks_subjects_.begin()->first <= sequence) {
    const auto oldest = stacks_subjects_.extract(stacks_subjects_.begin());
    if (parts_.erase(oldest.key()) > 0) sequences_.erase(oldest.mapped());
  }
}

Delivery& Outbox::Replace(Subject subject) {
  parts_.erase(std::exchange(sequences_[subject], ++newest_));
  return parts_[newest_];
}

// Merges neighbouring windows of the same nodes among the older three quarters, narrow ones first,
// until a quarter of the limit is free.
void Outbox::Coarsen() {
  const auto span = [](const v1::Window& window) {
    return window.last_period() - window.first_period() + 1;
  };
  for (int64_t widest = 2; window_bytes_ > limit_ * 3 / 4; widest *= 2) {
    if (widest > int64_t{1} << 32) {
      // Nothing more can merge. The totals are in the snapshots too.
      while (window_bytes_ > limit_ * 3 / 4) ForgetOldestWindow();
      return;
    }
    absl::flat_hash_map<std::vector<uint64_t>, uint64_t> previous;  // A sequence, by nodes.
    auto entry = window_sizes_.begin();
    for (size_t left = window_sizes_.size() * 3 / 4; left > 0; --left, ++entry) {
      v1::Window& later = *parts_[entry->first].mutable_windows(0);
      const uint64_t before =
          std::exchange(previous[{later.nodes().begin(), later.nodes().end()}], entry->first);
      if (before == 0) continue;
      const v1::Window& earlier = parts_[before].windows(0);
      if (earlier.last_period() + 1 != later.first_period()) continue;
      if (span(earlier) + span(later) > widest) continue;
      Window merged = Window::Decode(earlier);
      merged.Merge(Window::Decode(later));
      const bool by_tree = later.by_tree();  // The proto has this field, and Window does not.
      later = merged.Encode();
      later.set_by_tree(by_tree);
      window_bytes_ -= window_sizes_.extract(before).mapped() + entry->second;
      window_bytes_ += entry->second = later.ByteSizeLong();
      parts_.erase(before);
    }
  }
}

}  // namespace ranktap
