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
  kIoTime,
  kLeadTime,
  kCpuTime,
  kSentBytes,
  kReceivedBytes,
  kSentMessages,
  kReceivedMessages,
  kReadBytes,
  kWrittenBytes,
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
    {"io_time_ns"},
    {"lead_time_ns"},
    {"cpu_time_ns"},
    {"sent_bytes"},
    {"received_bytes"},
    {"sent_messages"},
    {"received_messages"},
    {"read_bytes"},
    {"written_bytes"},
    {"peak_rss_bytes", true},
    {"tree_time_ns"},
}};

// What calls move, and so regions and ranks too.
inline constexpr Metric kTrafficMetrics[] = {kSentBytes,        kReceivedBytes, kSentMessages,
                                             kReceivedMessages, kReadBytes,     kWrittenBytes};

// Every metric, for range-based loops.
inline constexpr std::array<Metric, kMetricCount> kAllMetrics = [] {
  std::array<Metric, kMetricCount> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Metric>(i);
  return all;
}();

}  // namespace ranktap
