#include "server/store/outline.h"

#include <algorithm>
#include <string>
#include <utility>

namespace ranktap::store {
namespace {

// Diagnosis reads the last two, which few jobs have.
bool IsOutlined(Metric metric) {
  return IsAdded(metric) || std::ranges::count(kVitalMetrics, metric) > 0 ||
         std::ranges::count(kOccasionalVitalMetrics, metric) > 0 || metric == kSuspendedTime ||
         metric == kSeenMoves;
}

v1::Outline::Vital ZeroVital(Metric metric, int bands) {
  v1::Outline::Vital vital;
  vital.set_metric(NameOf(metric));
  vital.mutable_least()->Resize(bands, 0);
  vital.mutable_most()->Resize(bands, 0);
  return vital;
}

v1::Outline::Vital VitalOrZero(const v1::Outline& outline, Metric metric) {
  const v1::Outline::Vital* vital = FindVital(outline, metric);
  return vital == nullptr ? ZeroVital(metric, outline.ranks_size()) : *vital;
}

std::vector<Metric> MetricsIn(const v1::Outline& one, const v1::Outline& other) {
  std::vector<Metric> metrics;
  for (const v1::Outline* each : {&one, &other}) {
    for (const v1::Outline::Vital& vital : each->vitals()) {
      if (const auto metric = DeclareMetric(vital.metric())) metrics.push_back(*metric);
    }
  }
  return InStoredOrder(std::move(metrics));
}

// One rank that reported.
struct Reporter {
  const Vitals::Block* block;
  size_t place;
  uint64_t time;
  int band;
  bool is_first_of_band;
};

}  // namespace

Bands Bands::Of(int first, int last, int most) {
  return {first, last, static_cast<int>(std::max<int64_t>(CeilingOf(last - first + 1, most), 1))};
}

std::vector<Metric> ShownVitals(const v1::Job& job) {
  std::vector<Metric> shown(kVitalMetrics.begin(), kVitalMetrics.end());
  std::ranges::copy_if(kOccasionalVitalMetrics, std::back_inserter(shown),
                       [&](Metric metric) { return job.totals().contains(NameOf(metric)); });
  std::ranges::copy(AddedMetricsOf(job.totals()), std::back_inserter(shown));
  return shown;
}

v1::Outline OutlineOf(const Vitals& vitals, const Bands& bands) {
  v1::Outline outline;
  outline.mutable_ranks()->Resize(bands.size(), 0);
  std::vector<Reporter> reporters;
  for (const auto& [number, block] : vitals.blocks()) {
    const Vitals::Column times = block.ColumnOf(kTime);
    for (size_t place = 0; place < times.values.size(); ++place) {
      const int64_t rank = int64_t{number} * kRanksPerBlock + static_cast<int64_t>(place);
      if (times[place] == 0 || !bands.Holds(rank)) continue;
      const int band = bands.BandOf(rank);
      reporters.push_back(
          {&block, place, times[place], band, outline.mutable_ranks()->at(band)++ == 0});
      outline.set_time_ns(static_cast<int64_t>(outline.time_ns() + times[place]));
    }
  }
  for (Metric metric : vitals.Metrics()) {
    if (!IsOutlined(metric)) continue;
    const auto rate_of = RateOf(metric);
    v1::Outline::Vital vital = ZeroVital(metric, bands.size());
    double weighted = 0;
    const Vitals::Block* current = nullptr;
    Vitals::Column column;
    for (const auto& [block, place, time, band, is_first] : reporters) {
      if (std::exchange(current, block) != block) column = block->ColumnOf(metric);
      const float rate = rate_of(column[place], time);
      weighted += rate * static_cast<double>(time);
      vital.set_least(band, is_first ? rate : std::min(vital.least(band), rate));
      vital.set_most(band, std::max(vital.most(band), rate));
    }
    if (weighted == 0) continue;
    vital.set_mean(static_cast<float>(weighted / static_cast<double>(outline.time_ns())));
    *outline.add_vitals() = std::move(vital);
  }
  return outline;
}

void Join(const v1::Outline& other, v1::Outline& outline) {
  const int bands = outline.ranks_size();
  if (other.ranks_size() != bands || other.time_ns() <= 0) return;
  const auto our_time = static_cast<double>(outline.time_ns());
  const auto their_time = static_cast<double>(other.time_ns());
  google::protobuf::RepeatedPtrField<v1::Outline::Vital> joined;
  for (Metric metric : MetricsIn(outline, other)) {
    v1::Outline::Vital& vital = *joined.Add() = VitalOrZero(outline, metric);
    const v1::Outline::Vital added = VitalOrZero(other, metric);
    vital.set_mean(static_cast<float>((vital.mean() * our_time + added.mean() * their_time) /
                                      (our_time + their_time)));
    for (int band = 0; band < bands; ++band) {
      if (other.ranks(band) == 0) continue;
      vital.set_least(band, outline.ranks(band) == 0
                                ? added.least(band)
                                : std::min(vital.least(band), added.least(band)));
      vital.set_most(band, std::max(vital.most(band), added.most(band)));
    }
  }
  outline.mutable_vitals()->Swap(&joined);
  outline.set_time_ns(outline.time_ns() + other.time_ns());
  for (int band = 0; band < bands; ++band) outline.mutable_ranks()->at(band) += other.ranks(band);
}

void Amend(const v1::Outline& before, const v1::Outline& after, v1::Outline& outline) {
  const int bands = after.ranks_size();
  outline.mutable_ranks()->Resize(bands, 0);
  const int64_t time_ns = outline.time_ns() + after.time_ns() - before.time_ns();
  google::protobuf::RepeatedPtrField<v1::Outline::Vital> amended;
  for (Metric metric : MetricsIn(outline, after)) {
    const auto weighted = [metric](const v1::Outline& each) {
      const v1::Outline::Vital* vital = FindVital(each, metric);
      return vital == nullptr ? 0 : vital->mean() * static_cast<double>(each.time_ns());
    };
    v1::Outline::Vital& vital = *amended.Add() = VitalOrZero(outline, metric);
    const v1::Outline::Vital fresh = VitalOrZero(after, metric);
    vital.set_mean(
        static_cast<float>(std::max(weighted(outline) - weighted(before) + weighted(after), 0.0) /
                           static_cast<double>(time_ns)));
    for (int band = 0; band < bands; ++band) {
      // One at the edge of these ranks may have only some of its own among them, and is unchanged.
      if (before.ranks(band) < outline.ranks(band)) continue;
      vital.set_least(band, fresh.least(band));
      vital.set_most(band, fresh.most(band));
    }
  }
  outline.mutable_vitals()->Swap(&amended);
  outline.set_time_ns(time_ns);
  for (int band = 0; band < bands; ++band)
    outline.mutable_ranks()->at(band) += after.ranks(band) - before.ranks(band);
}

const v1::Outline::Vital* FindVital(const v1::Outline& outline, Metric metric) {
  const std::string& name = NameOf(metric);
  for (const v1::Outline::Vital& vital : outline.vitals()) {
    if (vital.metric() == name) return &vital;
  }
  return nullptr;
}

}  // namespace ranktap::store
