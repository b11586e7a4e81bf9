// The one list of what is measured. docs/figures.md says exactly what each counts.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ranktap {

// Indexes kMetrics. Only the names are stored, so the order is free.
enum Metric : uint8_t {
  kCalls,
  kTime,
  kSelfTime,
  kMpiTime,
  kCpuTime,
  kSentBytes,
  kReceivedBytes,
  kSentMessages,
  kReceivedMessages,
  kPeakRss,
  kTreeTime,
  kMetricCount,
};

struct MetricInfo {
  std::string_view name;
  bool is_peak = false;  // Two values combine to the greater, not to their sum.
};

inline constexpr std::array<MetricInfo, kMetricCount> kMetrics = {{
    {"calls"},
    {"time_ns"},
    {"self_time_ns"},
    {"mpi_time_ns"},
    {"cpu_time_ns"},
    {"sent_bytes"},
    {"received_bytes"},
    {"sent_messages"},
    {"received_messages"},
    {"peak_rss_bytes", true},
    {"tree_time_ns"},
}};

// Every metric, for range-based loops.
inline constexpr std::array<Metric, kMetricCount> kAllMetrics = [] {
  std::array<Metric, kMetricCount> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Metric>(i);
  return all;
}();

}  // namespace ranktap
