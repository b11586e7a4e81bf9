#include "core/delivery/outbox.h"

#include <vector>

#include "core/wire/codec.h"
#include "core/wire/window.h"

namespace ranktap {

using v1::Delivery;

void Outbox::Put(const Delivery& delivery) {
  if (delivery.has_job()) {
    job_.MergeFrom(delivery.job());
    Replace({Delivery::kJobFieldNumber, 0}, job_);
  }
  for (const v1::Path& path : delivery.paths()) {
    // A path keeps its first place, which is ahead of every row that uses it.
    const Subject subject = {Delivery::kPathsFieldNumber, path.id()};
    if (!sequences_.contains(subject)) Replace(subject, path);
  }
  for (const v1::Window& window : delivery.windows()) {
    const Part& part =
        parts_[++newest_] = {Delivery::kWindowsFieldNumber, window.SerializeAsString()};
    window_bytes_ += window_sizes_[newest_] = part.bytes.size();
    limit_ = std::max(limit_, kLeastLimitInWindows * part.bytes.size());
  }
  for (const v1::Snapshot& snapshot : delivery.snapshots())
    Replace({Delivery::kSnapshotsFieldNumber, snapshot.rank().rank()}, snapshot);
  for (const v1::Heartbeat& heartbeat : delivery.heartbeats())
    Replace({Delivery::kHeartbeatsFieldNumber, heartbeat.node()}, heartbeat);
  for (const v1::Event& event : delivery.events())
    Replace({Delivery::kEventsFieldNumber, event.id()}, event);
  for (const v1::Stacks& stacks : delivery.stacks()) {
    const Subject subject = {Delivery::kStacksFieldNumber,
                             Mix(stacks.inspection().id(), stacks.node())};
    Replace(subject, stacks);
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
    const auto* field = Delivery::descriptor()->FindFieldByNumber(part->second.field);
    const auto& reflection = *Delivery::GetReflection();
    (field->is_repeated() ? reflection.AddMessage(&delivery, field)
                          : reflection.MutableMessage(&delivery, field))
        ->ParseFromString(part->second.bytes);
    bytes += part->second.bytes.size();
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

v1::Window Outbox::WindowAt(uint64_t sequence) const {
  v1::Window window;
  window.ParseFromString(parts_.at(sequence).bytes);
  return window;
}

void Outbox::Replace(Subject subject, const google::protobuf::MessageLite& part) {
  parts_.erase(std::exchange(sequences_[subject], ++newest_));
  parts_[newest_] = {subject.first, part.SerializeAsString()};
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
      v1::Window later = WindowAt(entry->first);
      const uint64_t before =
          std::exchange(previous[{later.nodes().begin(), later.nodes().end()}], entry->first);
      if (before == 0) continue;
      const v1::Window earlier = WindowAt(before);
      if (earlier.last_period() + 1 != later.first_period()) continue;
      if (span(earlier) + span(later) > widest) continue;
      Window merged = Window::Decode(earlier);
      merged.Merge(Window::Decode(later));
      const bool by_tree = later.by_tree();  // The proto has this field, and Window does not.
      later = merged.Encode();
      later.set_by_tree(by_tree);
      window_bytes_ -= window_sizes_.extract(before).mapped() + entry->second;
      window_bytes_ += entry->second =
          (parts_[entry->first].bytes = later.SerializeAsString()).size();
      parts_.erase(before);
    }
  }
}

}  // namespace ranktap
