#include "client/agent/sources/gpu_source.h"

#include <algorithm>
#include <utility>

namespace ranktap::agent {

// A period may be shorter than the time between two readings.
double GpuSource::Share::Follow(gpu::DeviceTally::Mean now, double time_ns) {
  if (now.time_ns > before.time_ns)
    latest = std::clamp((now.sum - before.sum) / (now.time_ns - before.time_ns), 0.0, 1.0);
  before = now;
  return total_ns += latest * time_ns;
}

void GpuSource::Read(Figures& totals) {
  const gpu::GpuWatch::Use use = watch_.UseOf(pid_);
  const double before = std::exchange(time_ns_, totals.Number(kTime));
  const double passed = std::max(time_ns_ - before, 0.0);
  totals.SetNumber(kGpuBusyTime, busy_.Follow(use.busy, use.is_current ? passed : 0));
  totals.SetNumber(kGpuSlowedTime, slowed_.Follow(use.slowed, use.is_current ? passed : 0));
  totals.Set(kPeakGpuMemory, use.peak_memory_bytes);
}

}  // namespace ranktap::agent
