// The metrics: the things that are measured. Ranks, agents, the collector and the commands share
// the built-in ones, and docs/figures.md says exactly what each counts. An agent's sources may add
// others by name; see core/wire/metric_names.h.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ranktap {

// Only the names are stored, so the order is free.
enum Metric : uint16_t {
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
  kQueueTime,
  kSuspendedTime,
  kSuspendedMpiTime,
  kPollingTime,
  kLooks,
  kSeenMoves,
  kUnreadTime,

  kEndedCalls,
  kEndedTime,
  kSquaredTime,
  kShortestCall,
  kLongestCall,
  kResidentChange,
  kVirtualChange,
  kPeakChange,
  kFlops,
  kAccesses,
  kAccessedBytes,
  kOwnGauge,
  kValue,
  kBusiestThreadTime,

  kComputeTime,
  kFileTime,
  kGpuWaitTime,
  kSleepTime,
  kNoCoreTime,
  kProcessReadBytes,
  kProcessWrittenBytes,
  kProcessIoCalls,
  kUsefulTime,
  kWorkerTime,
  kWorkerUsefulTime,
  kSpinningTime,
  kSerialIdleTime,
  kUnevenIdleTime,
  kOthersCpuTime,
  kThrottledTime,
  kMemoryStallTime,
  kSwappedInBytes,
  kMegacycles,
  kGpuBusyTime,
  kGpuSlowedTime,
  kPeakGpuMemory,

  // Added metrics are numbered from here, as a process meets them.
  kFirstAddedMetric,
  kFirstAddedPeak = 0x8000,
};

// What a metric's 64 bits hold, and how two of its values combine.
enum class Rule : uint8_t {
  kSum,    // A count.
  kPeak,   // The greater counts.
  kLeast,  // The lesser counts; zero is none.
  kReal,   // A double, which adds.
  kLevel,  // A double that replaces the one before it in time. Over ranks it adds, for the mean.
};

struct MetricInfo {
  std::string_view name;
  Rule rule = Rule::kSum;
};

inline constexpr std::array<MetricInfo, kFirstAddedMetric> kBuiltInMetrics = {{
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
    {"peak_rss_bytes", Rule::kPeak},
    {"tree_time_ns"},
    {"queue_time_ns"},
    {"suspended_time_ns"},
    {"suspended_mpi_time_ns"},
    {"polling_time_ns"},
    {"looks"},
    {"seen_moves"},
    {"unread_time_ns"},
    {"ended_calls"},
    {"ended_time_ns"},
    {"squared_time_ns2", Rule::kReal},
    {"shortest_call_ns", Rule::kLeast},
    {"longest_call_ns", Rule::kPeak},
    {"resident_change_bytes", Rule::kReal},
    {"virtual_change_bytes", Rule::kReal},
    {"peak_change_bytes", Rule::kReal},
    {"flops", Rule::kReal},
    {"accesses", Rule::kReal},
    {"accessed_bytes", Rule::kReal},
    {"gauge", Rule::kReal},
    {"value", Rule::kLevel},
    {"busiest_thread_time_ns", Rule::kPeak},
    {"compute_time_ns"},
    {"file_time_ns"},
    {"gpu_wait_time_ns"},
    {"sleep_time_ns"},
    {"no_core_time_ns"},
    {"process_read_bytes"},
    {"process_written_bytes"},
    {"process_io_calls"},
    {"useful_time_ns"},
    {"worker_time_ns"},
    {"worker_useful_time_ns"},
    {"spinning_time_ns"},
    {"serial_idle_time_ns"},
    {"uneven_idle_time_ns"},
    {"others_cpu_time_ns"},
    {"throttled_time_ns"},
    {"memory_stall_time_ns"},
    {"swapped_in_bytes"},
    {"clock_megacycles"},
    {"gpu_busy_time_ns"},
    {"gpu_slowed_time_ns"},
    {"peak_gpu_memory_bytes", Rule::kPeak},
}};

constexpr bool IsAdded(Metric metric) { return metric >= kFirstAddedMetric; }

constexpr Rule RuleOf(Metric metric) {
  if (!IsAdded(metric)) return kBuiltInMetrics[metric].rule;
  return metric >= kFirstAddedPeak ? Rule::kPeak : Rule::kSum;
}

constexpr bool IsReal(Metric metric) {
  return RuleOf(metric) == Rule::kReal || RuleOf(metric) == Rule::kLevel;
}

// What calls move, and so regions and ranks too.
inline constexpr Metric kTrafficMetrics[] = {kSentBytes,        kReceivedBytes, kSentMessages,
                                             kReceivedMessages, kReadBytes,     kWrittenBytes};

// What the history shows of each rank beside its time and its added metrics.
inline constexpr std::array kVitalMetrics = {
    kMpiTime,       kIoTime,       kCpuTime,          kQueueTime, kCalls,        kSentBytes,
    kReceivedBytes, kSentMessages, kReceivedMessages, kReadBytes, kWrittenBytes, kPeakRss};

// The same, for the jobs that have any of them.
inline constexpr std::array kOccasionalVitalMetrics = {
    kComputeTime,      kFileTime,    kGpuWaitTime,      kSleepTime,
    kNoCoreTime,       kPollingTime, kProcessReadBytes, kProcessWrittenBytes,
    kWorkerUsefulTime, kGpuBusyTime, kGpuSlowedTime,    kPeakGpuMemory};

// What gauges read beside time. Like it, they include the regions inside.
inline constexpr std::array kGaugeMetrics = {kCpuTime, kResidentChange, kVirtualChange, kPeakChange,
                                             kFlops,   kAccesses,       kAccessedBytes, kOwnGauge};

}  // namespace ranktap
