// The few metrics that one record has. View reads them, and ThreadReader keeps the latest.

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "client/segment/packed_numbers.h"
#include "core/model/figures.h"

namespace ranktap::segment {

// What each kind of record counts. Gauges count kGaugeMetrics.
inline constexpr Metric kTimedMetrics[] = {kCalls, kTime};
// It begins with those.
inline constexpr Metric kRegionMetrics[] = {kCalls,       kTime,         kEndedCalls, kEndedTime,
                                            kSquaredTime, kShortestCall, kLongestCall};
inline constexpr Metric kMessageCallMetrics[] = {
    kCalls, kTime, kLeadTime, kSentBytes, kReceivedBytes, kSentMessages, kReceivedMessages};
inline constexpr Metric kFileCallMetrics[] = {kCalls, kTime, kLeadTime, kWrittenBytes, kReadBytes};
inline constexpr Metric kPeerMetrics[] = {kSentBytes, kSentMessages};
inline constexpr Metric kTargetMetrics[] = {kSentBytes, kReceivedBytes, kSentMessages,
                                            kReceivedMessages};

// Unlike Figures, it needs no memory from the heap.
struct Counters {
  static Counters Take(std::span<const Metric> metrics, PackedNumbers::Cursor& cursor) {
    Counters counters = {metrics};
    for (size_t i = 0; i < metrics.size(); ++i) counters.values[i] = cursor.Take();
    return counters;
  }

  void Put(PackedNumbers::Writer& writer) const {
    for (size_t i = 0; i < metrics.size(); ++i) writer.Put(values[i]);
  }

  void AddTo(Figures& figures) const {
    for (size_t i = 0; i < metrics.size(); ++i) figures.Add(metrics[i], values[i]);
  }

  uint64_t operator[](Metric metric) const {
    const auto found = std::ranges::find(metrics, metric);
    return found == metrics.end() ? 0 : values[found - metrics.begin()];
  }

  // It must be one of `metrics`.
  void Clear(Metric metric) { values[std::ranges::find(metrics, metric) - metrics.begin()] = 0; }

  // Counters are read at slightly different moments, and none may seem to go back.
  void AdvanceTo(const Counters& now) {
    for (size_t i = 0; i < metrics.size(); ++i) {
      const bool is_count = RuleOf(metrics[i]) == Rule::kSum;
      values[i] = is_count ? std::max(values[i], now.values[i]) : now.values[i];
    }
  }

  std::span<const Metric> metrics;  // One of the lists above.
  std::array<uint64_t, 8> values{};
};

}  // namespace ranktap::segment
