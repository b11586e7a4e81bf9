#include "client/api/profiler.h"

#include <utility>

#include "client/segment/reader.h"

namespace ranktap::api {

Regions Profiler::Read() const {
  const std::lock_guard lock(mutex_);
  Regions regions = ReadSegment().Since(baseline_);
  regions.Merge(merged_);
  return regions;
}

RegionSummary Profiler::Summarize(int rank) const {
  return {name_.empty() ? "REGIONS" : "REGIONS of " + name_, Read(), rank};
}

void Profiler::Merge(const Regions& other) {
  const std::lock_guard lock(mutex_);
  // What fell outside the other's regions is in our own figures already.
  Regions inside = other;
  for (size_t row = 0; row < inside.rows.rows().size(); ++row) {
    if (!inside.paths.at(inside.rows.rows()[row].key.path).is_root()) continue;
    const Figures root = std::exchange(inside.rows.At(row), {});
    inside.rows.At(row).Set(kTime, root[kTime] - std::min(root[kTime], root[kSelfTime]));
  }
  merged_.Merge(inside);
}

void Profiler::Reset(bool with_extremes) {
  const std::lock_guard lock(mutex_);
  if (with_extremes) ForgetExtremes();
  baseline_ = ReadSegment().rows;
  merged_ = {};
  // A call that is still open counts after the reset, where it will end.
  for (size_t row = 0; row < baseline_.rows().size(); ++row)
    baseline_.At(row).Set(kCalls, baseline_.At(row)[kEndedCalls]);
}

// Programs ask this every step, so its reader is kept.
Profiler::Traffic Profiler::TakeTraffic() {
  const std::lock_guard lock(mutex_);
  if (process_state_ == nullptr) return {};
  // One that has run out of memory is not to be trusted again.
  std::unique_ptr<segment::LoneReader> kept = std::move(traffic_reader_);
  if (kept == nullptr)
    kept = std::make_unique<segment::LoneReader>(
        segment::View(&process_state_->arena().header(), nanoseconds_per_tick_),
        [](const Path&, std::string_view) {}, name_);
  segment::LoneReader& reader = *kept;
  reader->Read(process_state_->arena().clock().Now());
  const Profile profile = reader->SumProfile();
  const Figures* root = profile.Find({RootId()});
  Traffic now;
  for (Metric metric : kTrafficMetrics) {
    now.outside.Set(metric, root == nullptr ? 0 : (*root)[metric]);
    now.inside.Set(metric, reader->vitals()[metric] - now.outside[metric]);
  }
  traffic_reader_ = std::move(kept);
  const Traffic before = std::exchange(traffic_read_, now);
  return {now.inside.Since(before.inside), now.outside.Since(before.outside)};
}

Regions Profiler::ReadSegment() const {
  Regions regions;
  if (process_state_ == nullptr) return regions;
  const segment::Header& header = process_state_->arena().header();
  segment::LoneReader reader(
      {&header, nanoseconds_per_tick_},
      [&](const Path& path, std::string_view /*module*/) {
        regions.paths.try_emplace(path.id(), path);
      },
      name_);
  reader->Read(process_state_->arena().clock().Now());
  regions.rows = reader->SumProfile();
  regions.caveats = header.caveats;
  regions.misuses = header.misuses;
  return regions;
}

// Extremes cannot be subtracted. A call that ends on another thread meanwhile falls on either side.
void Profiler::ForgetExtremes() const {
  if (process_state_ == nullptr) return;
  const record::Arena& arena = process_state_->arena();
  const segment::View view(&arena.header(), nanoseconds_per_tick_);
  for (segment::Offset thread : view.Threads()) {
    for (segment::Offset offset : view.RecordsAfter(*view.At<segment::Thread>(thread), 0)) {
      const segment::Record& record = *view.At<segment::Record>(offset);
      if (record.kind != segment::Kind::kRegion || view.ProfilerOf(record.name) != name_) continue;
      segment::Extremes& extremes = arena.At<segment::Region>(offset)->since_reset;
      extremes.shortest = INT64_MAX;
      extremes.longest = 0;
    }
  }
}

}  // namespace ranktap::api
