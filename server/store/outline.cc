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
  std::vector<Metric> metrics;
  for (const v1::Outline* each : {&other, &std::as_const(outline)}) {
    for (const v1::Outline::Vital& vital : each->vitals()) {
      if (const auto metric = DeclareMetric(vital.metric())) metrics.push_back(*metric);
    }
  }
  for (Metric metric : InStoredOrder(std::move(metrics))) {
    const v1::Outline::Vital* ours = FindVital(outline, metric);
    const v1::Outline::Vital* theirs = FindVital(other, metric);
    const v1::Outline::Vital zero = ZeroVital(metric, bands);
    v1::Outline::Vital& vital = *joined.Add() = ours == nullptr ? zero : *ours;
    const v1::Outline::Vital& added = theirs == nullptr ? zero : *theirs;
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

const v1::Outline::Vital* FindVital(const v1::Outline& outline, Metric metric) {
  const std::string& name = NameOf(metric);
  for (const v1::Outline::Vital& vital : outline.vitals()) {
    if (vital.metric() == name) return &vital;
  }
  return nullptr;
}

}  // namespace ranktap::store
