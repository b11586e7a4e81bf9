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
  merged_.Merge(other);
}

void Profiler::Reset() {
  const std::lock_guard lock(mutex_);
  ForgetExtremes();
  baseline_ = ReadSegment().rows;
  merged_ = {};
}

Profiler::Traffic Profiler::TakeTraffic() {
  const std::lock_guard lock(mutex_);
  const Regions regions = ReadSegment();
  Traffic now;
  for (const auto& [key, figures] : regions.rows.rows()) {
    uint64_t root = key.path;
    while (regions.paths.at(root).parent != 0) root = regions.paths.at(root).parent;
    if (root != RootId()) continue;
    for (Metric metric : kTrafficMetrics)
      (key.path == root ? now.outside : now.inside)[metric] += figures[metric];
  }
  const Traffic before = std::exchange(traffic_read_, now);
  return {now.inside.Since(before.inside), now.outside.Since(before.outside)};
}

Regions Profiler::ReadSegment() const {
  Regions regions;
  if (board_ == nullptr) return regions;
  const segment::Header& header = board_->arena().header();
  segment::Reader reader(
      {&header, nanoseconds_per_tick_},
      [&](const Path& path, std::string_view /*module*/) {
        regions.paths.try_emplace(path.id(), path);
      },
      name_);
  reader.Read(board_->arena().clock().Now());
  regions.rows = reader.profile();
  regions.caveats = header.caveats;
  regions.misuses = header.misuses;
  return regions;
}

// Extremes cannot be subtracted. A call that ends on another thread meanwhile falls on either side.
void Profiler::ForgetExtremes() const {
  if (board_ == nullptr) return;
  const record::Arena& arena = board_->arena();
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
