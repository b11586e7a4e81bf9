// The processor's counts of floating-point operations and memory accesses, read through PAPI. The
// gauges (see gauges.h) use them.

#pragma once

#include <optional>

namespace ranktap::record {

// What the processor has counted on this thread. Each is empty where the machine cannot count it.
struct HardwareCounts {
  std::optional<double> flops;
  std::optional<double> accesses;  // Loads and stores.
};

// Its first call opens PAPI, which the library does not link, and a thread's first starts counters.
HardwareCounts ReadHardwareCounts();
// For a thread that is ending.
void StopHardwareCounters();

}  // namespace ranktap::record
