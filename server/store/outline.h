// An outline is one step's vitals (vitals.h) reduced to what can be drawn, by grouping the ranks
// into bands. steps.cc stores one with each step, and GetTimeline reads them. See v1::Outline.

#pragma once

#include <cstdint>
#include <vector>

#include "core/wire/metric_names.h"
#include "ranktap/v1/store.pb.h"
#include "server/store/vitals.h"

namespace ranktap::store {

// For positive numbers.
inline int64_t CeilingOf(int64_t total, int64_t each) {
  return total / each + (total % each == 0 ? 0 : 1);
}

// Equal runs of the numbers from `first` to `last`; the last run may be shorter.
struct Bands {
  static Bands Of(int first, int last, int most);
  // Those of the job's stored outlines.
  static Bands Of(const v1::Job& job) { return Of(0, job.ranks() - 1, 256); }

  int size() const { return (last - first) / width + 1; }
  bool Holds(int64_t number) const { return number >= first && number <= last; }
  int BandOf(int64_t number) const { return static_cast<int>((number - first) / width); }

  int first = 0;
  int last = 0;
  int width = 1;
};

// The built-in vitals that are drawn, and then those that the job's sources added.
std::vector<Metric> ShownVitals(const v1::Job& job);

// Turns a metric's value in some time into what is drawn: a time as a share of the rank's time, a
// peak as it is, and a count for each second.
inline auto RateOf(Metric metric) {
  return [is_peak = RuleOf(metric) == Rule::kPeak,
          unit = NameOf(metric).ends_with("_ns") ? 1 : 1e9](uint64_t value, uint64_t time) {
    if (is_peak) return static_cast<float>(value);
    return time == 0
               ? 0
               : static_cast<float>(unit * static_cast<double>(value) / static_cast<double>(time));
  };
}

v1::Outline OutlineOf(const Vitals& vitals, const Bands& bands);
// Takes in an outline of other ranks, in the same bands.
void Join(const v1::Outline& other, v1::Outline& outline);
// Brings it up to date after some ranks have had more. `before` and `after` are outlines of the
// same ranks, among which are all those of each band that changed.
void Amend(const v1::Outline& before, const v1::Outline& after, v1::Outline& outline);
// Null if it is zero throughout.
const v1::Outline::Vital* FindVital(const v1::Outline& outline, Metric metric);

}  // namespace ranktap::store
