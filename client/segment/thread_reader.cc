#include "client/segment/thread_reader.h"

#include <algorithm>
#include <utility>

namespace ranktap::segment {
namespace {

using enum RecordRoutes::List;

// Adds a call to what it was made in: a region, an epoch or the rank.
void AddShare(const Counters& call, bool is_file, bool with_time, Figures& into) {
  if (with_time) into.Add(is_file ? kIoTime : kMpiTime, call[kTime]);
  for (Metric metric : kTrafficMetrics) into.Add(metric, call[metric]);
}

}  // namespace

void ThreadReader::Add(std::span<const Offset> offsets) {
  if (offsets.empty()) return;
  regions_.Select();
  for (Offset offset : offsets) {
    const std::optional<Identity> identity = view_.IdentityOf(offset);
    const Position parent = RouteOf(view_.At<Record>(offset)->parent);
    if (!identity || (parent == kNowhere && !records_.empty())) continue;
    const Position route = routes_.Find(parent, *identity);
    if (route == kNowhere) continue;
    records_.push_back({offset, route});
    for (Position row : routes_.ListOf(routes_[route], kNewRows)) {
      rank_rows_.Join(row);
      if (routes_.index()[row].cells.is_region()) regions_.Join(row);
    }
  }
  records_.shrink_to_fit();
  regions_.ShrinkToFit();
  rank_rows_.ShrinkToFit();
}

Position ThreadReader::RouteOf(Offset offset) const {
  const auto found = std::ranges::lower_bound(records_, offset, {}, &KnownRecord::offset);
  return found != records_.end() && found->offset == offset ? found->route : kNowhere;
}

void ThreadReader::Read(uint64_t now, bool is_main, Figures& vitals) {
  is_main_ = is_main;
  regions_.Select();
  std::vector<Times> times(regions_.rows().size());
  PackedNumbers::Cursor earlier(counters_);
  PackedNumbers::Writer latest;
  for (const KnownRecord& record : records_) {
    const Route& route = routes_[record.route];
    if (route.kind == Kind::kFunction) ReadHistograms(record.offset, route);
    Counters counters = Counters::Take(route.metrics, earlier);
    counters.AdvanceTo(CountersOf(record.offset, route, now));
    counters.Put(latest);
    if (const Route* call = CallOf(route)) {
      AddShare(counters, call->is_file, is_main, vitals);
      vitals.Add(kCalls, counters[kCalls]);
    }
    for (Position row : routes_.ListOf(route, kRegions)) {
      Times& region = times[regions_.NumberOf(row)];
      (route.kind == Kind::kCall ? region.in_calls : region.whole) += counters[kTime];
    }
  }
  counters_ = latest.Finish();
  SettleSelfTimes(times);
}

Counters ThreadReader::CountersOf(Offset offset, const Route& route, uint64_t now) const {
  if (route.kind == Kind::kCall)
    return view_.Read(*view_.At<Call>(offset), thread_, route.is_file, now);
  if (route.kind == Kind::kPeer) return View::Read(*view_.At<Peer>(offset));
  if (route.kind == Kind::kTarget) return View::Read(*view_.At<Target>(offset));
  if (route.kind == Kind::kGauges) return View::Read(*view_.At<Gauges>(offset));
  if (route.kind == Kind::kCommunicator) return view_.Read(*view_.At<Communicator>(offset));
  if (route.kind == Kind::kFunction) return {};
  const Region& region = *view_.At<Region>(offset);
  if (route.kind == Kind::kRegion && route.parent != kNowhere)
    return view_.Read(region, routes_.has_sole_profiler() ? region.since_reset : region.ever, now);
  // The run and its epochs last as long as the main thread is in them.
  if (!is_main_) return view_.Timed(0, 0);
  const uint64_t since_start = now - std::min(now, view_.header().started_at.load());
  return view_.Timed(region.calls.Read(),
                     route.parent == kNowhere ? since_start : region.time.Read(now));
}

void ThreadReader::ReadHistograms(Offset offset, const Route& function) {
  const Function& record = *view_.At<Function>(offset);
  RowIndex& rows = routes_.index();
  int number = 0;
  for (const auto& [histogram, kind] :
       {std::pair(&record.sizes, PathKind::kSizes), {&record.durations, PathKind::kDurations}}) {
    for (int index = 0; index < std::ssize(histogram->buckets); ++index, ++number) {
      const uint64_t count = histogram->buckets[index].Read();
      if (count == 0) continue;
      Bucket& bucket = buckets_[{offset, number}];
      if (std::exchange(bucket.count, std::max(bucket.count, count)) != 0) continue;
      for (uint64_t path : routes_.ListOf(function, kPaths))
        rank_rows_.Join(
            bucket.rows.emplace_back(rows.Place({rows.Declare(path, kind, ""), index})));
    }
  }
}

// The parts must sum to the whole, though they were not read at one instant.
void ThreadReader::SettleSelfTimes(std::span<Times> times) {
  std::vector<uint64_t> self_times = SelfTimes();
  for (size_t region = times.size(); region-- > 0;) {
    const auto [whole, in_calls, in_children] = times[region];
    uint64_t& self_time = self_times[region];
    self_time = std::max({whole - std::min(whole, in_children), in_calls, self_time});
    if (const Position parent = ParentOf(region); parent != kNowhere)
      times[parent].in_children += self_time + in_children;
  }
  PackedNumbers::Writer settled;
  for (uint64_t self_time : self_times) settled.Put(self_time);
  self_times_ = settled.Finish();
}

Position ThreadReader::ParentOf(size_t region) const {
  return regions_.NumberOf(routes_.index()[regions_.rows()[region]].cells.parent);
}

std::vector<uint64_t> ThreadReader::SelfTimes() const {
  std::vector<uint64_t> self_times(regions_.rows().size());
  PackedNumbers::Cursor cursor(self_times_);
  for (uint64_t& self_time : self_times) self_time = cursor.Take();
  return self_times;
}

const ThreadReader::Route* ThreadReader::CallOf(const Route& route) const {
  if (route.kind == Kind::kPeer) return &routes_[route.parent];
  return route.kind == Kind::kCall ? &route : nullptr;
}

void ThreadReader::AddTo(std::span<Figures> rows, Detail detail, bool is_alone) const {
  const auto row_at = [&](Position row) -> Figures& { return rows[rank_rows_.NumberOf(row)]; };
  regions_.Select();
  const std::vector<uint64_t> self_times = SelfTimes();
  std::vector<uint64_t> times = self_times;
  for (size_t region = times.size(); region-- > 0;) {
    Figures& figures = row_at(regions_.rows()[region]);
    figures.Add(kTime, times[region]);
    figures.Add(kSelfTime, self_times[region]);
    if (detail == Detail::kAll && !is_alone) figures.Add(kBusiestThreadTime, times[region]);
    if (const Position parent = ParentOf(region); parent != kNowhere)
      times[parent] += times[region];
  }

  PackedNumbers::Cursor cursor(counters_);
  for (const KnownRecord& record : records_) {
    const Route& route = routes_[record.route];
    Counters counters = Counters::Take(route.metrics, cursor);
    for (Position row : routes_.ListOf(route, kRows)) counters.AddTo(row_at(row));
    if (const Route* call = CallOf(route)) {
      if (call != &route) {
        for (Position row : routes_.ListOf(*call, kRows)) counters.AddTo(row_at(row));
      }
      for (Position row : routes_.ListOf(*call, kRegions))
        AddShare(counters, call->is_file, true, row_at(row));
      for (Position row : routes_.ListOf(*call, kEpochRows))
        AddShare(counters, call->is_file, is_main_, row_at(row));
    } else if (route.kind == Kind::kRegion) {
      if (detail == Detail::kTotals) counters.metrics = kTimedMetrics;
      counters.Clear(kTime);  // The settled time stands in for it.
      for (Position row : routes_.ListOf(route, kRegions)) counters.AddTo(row_at(row));
    }
  }
  for (const auto& [key, bucket] : buckets_) {
    for (Position row : bucket.rows) row_at(row).Add(kCalls, bucket.count);
  }
}

}  // namespace ranktap::segment
