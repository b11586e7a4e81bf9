// The names by which metrics are sent, stored and asked for. Besides the built-in ones of
// core/model/metrics.h, a process knows those that its sources declare or that it meets in data.
// So a collector keeps and shows the metrics of a newer agent. Any thread may call these.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/model/metrics.h"

namespace ranktap {

const std::string& NameOf(Metric metric);

// Empty if this process does not know it.
std::optional<Metric> MetricNamed(absl::string_view name);

// The same, but a new name becomes known. It must be 1 to 48 of a-z, 0-9 and _, and a process
// learns at most 4,096. The name says what the metric is. One that begins with "peak_" is the
// greatest value so far. Any other is a count that only grows, of time if it ends with "_ns".
std::optional<Metric> DeclareMetric(absl::string_view name);

// Each once: the built-in ones in their order, and then the added ones by name.
std::vector<Metric> InStoredOrder(std::vector<Metric> metrics);

// The added ones among the keys of a proto's map of figures, by name.
template <class Map>
std::vector<Metric> AddedMetricsOf(const Map& figures) {
  std::vector<Metric> added;
  for (const auto& [name, value] : figures) {
    if (const auto metric = DeclareMetric(name); metric && IsAdded(*metric))
      added.push_back(*metric);
  }
  return InStoredOrder(std::move(added));
}

}  // namespace ranktap
