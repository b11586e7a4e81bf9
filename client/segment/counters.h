// The few metrics that one record has. View reads them, and ThreadReader keeps the latest.

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "core/model/table.h"

namespace ranktap::segment {

// An agent keeps these for every record of every rank, where whole Figures would be most of its
// memory and its time.
struct Counters {
  void AddTo(Figures& figures) const {
    for (size_t i = 0; i < metrics.size(); ++i) figures.Add(metrics[i], values[i]);
  }

  uint64_t operator[](Metric metric) const {
    const auto found = std::ranges::find(metrics, metric);
    return found == metrics.end() ? 0 : values[found - metrics.begin()];
  }

  // Counters are read at slightly different moments, and none may seem to go back.
  void AdvanceTo(const Counters& now) {
    metrics = now.metrics;
    for (size_t i = 0; i < metrics.size(); ++i) {
      const bool is_count = kMetrics[metrics[i]].rule == Rule::kSum;
      values[i] = is_count ? std::max(values[i], now.values[i]) : now.values[i];
    }
  }

  std::span<const Metric> metrics;  // Of a constant.
  std::array<uint64_t, 8> values{};
};

}  // namespace ranktap::segment
