// Gauges: what is read beside the clock when a region begins and ends, such as CPU time or memory.
// ProcessState holds each profiler's choice of them, and RegionStack reads them.

#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "core/model/gauge_list.h"
#include "core/model/metrics.h"

namespace ranktap::record {

// Every gauge at one moment, or their change, as one value.
struct Reading {
  double& operator[](Metric metric) {
    return values[std::ranges::find(kGaugeMetrics, metric) - kGaugeMetrics.begin()];
  }

  Reading operator-(const Reading& earlier) const {
    Reading change = *this;
    for (size_t i = 0; i < values.size(); ++i) change.values[i] -= earlier.values[i];
    return change;
  }

  std::array<double, kGaugeMetrics.size()> values{};
};

// Which gauges a profiler reads.
struct GaugeChoice {
  explicit operator bool() const { return named != 0 || own != nullptr; }

  // Adds to `caveats` those that cannot be read, which stay zero.
  Reading Read(uint32_t& caveats) const;

  uint32_t named = 0;  // Bits of Gauge.
  double (*own)(void* data) = nullptr;
  void* data = nullptr;
};

// A GaugeChoice that one thread may add to while others use it.
class SharedGaugeChoice {
 public:
  GaugeChoice Get() const {
    GaugeChoice choice{named_, own_};
    choice.data = data_;
    return choice;
  }
  void Add(uint32_t named) { named_ |= named; }
  // A function must never meet another's data, so this is only for a choice that no thread is
  // using.
  void SetOwn(double (*own)(void*), void* data) {
    data_ = data;
    own_ = own;
  }

 private:
  std::atomic<uint32_t> named_{0};
  std::atomic<double (*)(void*)> own_{nullptr};
  std::atomic<void*> data_{nullptr};
};

}  // namespace ranktap::record
