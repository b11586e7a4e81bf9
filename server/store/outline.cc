#include "server/store/outline.h"

#include <algorithm>
#include <string>

namespace ranktap::store {

Bands Bands::Of(int first, int last, int most) {
  return {first, last, static_cast<int>(std::max<int64_t>(CeilingOf(last - first + 1, most), 1))};
}

float RateOf(Metric metric, const Figures& vitals) {
  if (kMetrics[metric].rule == Rule::kPeak) return static_cast<float>(vitals[metric]);
  if (vitals[kTime] == 0) return 0;
  const double unit = kMetrics[metric].name.ends_with("_ns") ? 1 : 1e9;
  return static_cast<float>(unit * vitals.Number(metric) / vitals.Number(kTime));
}

v1::Outline OutlineOf(const Profile& vitals, const Bands& bands) {
  v1::Outline outline;
  outline.mutable_ranks()->Resize(bands.size(), 0);
  std::array<v1::Outline::Vital, kVitalMetrics.size()> all;
  for (v1::Outline::Vital& vital : all) {
    vital.mutable_least()->Resize(bands.size(), 0);
    vital.mutable_most()->Resize(bands.size(), 0);
  }
  std::array<double, kVitalMetrics.size()> weighted{};
  for (const auto& [key, figures] : vitals.rows()) {
    if (figures[kTime] == 0 || !bands.Holds(key.index)) continue;
    const int band = bands.BandOf(key.index);
    const bool is_first = outline.mutable_ranks()->at(band)++ == 0;
    outline.set_time_ns(static_cast<int64_t>(outline.time_ns() + figures[kTime]));
    for (size_t i = 0; i < all.size(); ++i) {
      const float rate = RateOf(kVitalMetrics[i], figures);
      weighted[i] += rate * figures.Number(kTime);
      all[i].set_least(band, is_first ? rate : std::min(all[i].least(band), rate));
      all[i].set_most(band, std::max(all[i].most(band), rate));
    }
  }
  for (size_t i = 0; i < all.size(); ++i) {
    if (weighted[i] == 0) continue;
    all[i].set_metric(std::string(kMetrics[kVitalMetrics[i]].name));
    all[i].set_mean(static_cast<float>(weighted[i] / static_cast<double>(outline.time_ns())));
    *outline.add_vitals() = std::move(all[i]);
  }
  return outline;
}

}  // namespace ranktap::store
