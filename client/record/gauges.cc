#include "client/record/gauges.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "client/record/hardware.h"
#include "client/record/pages.h"
#include "client/segment/layout.h"
#include "core/os/descriptor.h"

namespace ranktap::record {
namespace {

// The processor counts accesses and not their bytes. Most are of doubles.
constexpr double kBytesPerAccess = 8;

// Opened each time, since a rank keeps no descriptor.
bool ReadMemory(Reading& reading) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  reading[kPeakChange] = 1024 * static_cast<double>(usage.ru_maxrss);
  char text[128] = "";
  const Descriptor statm(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  if (read(*statm, text, sizeof text - 1) <= 0) return false;
  char* rest = text;
  for (Metric metric : {kVirtualChange, kResidentChange})
    reading[metric] = static_cast<double>(std::strtoull(rest, &rest, 10) * getpagesize());
  return true;
}

}  // namespace

Reading GaugeChoice::Read(uint32_t& caveats) const {
  const ErrnoKeeper keeper;
  Reading reading;
  if (own != nullptr) reading[kOwnGauge] = own(data);
  if ((named & kMemoryGauge) != 0 && !ReadMemory(reading)) caveats |= segment::kNoMemoryGauge;
  if ((named & kFlopsGauge) != 0) {
    const HardwareCounts counts = ReadHardwareCounts();
    if (!counts.flops || !counts.accesses) caveats |= segment::kNoCounters;
    reading[kFlops] = counts.flops.value_or(0);
    reading[kAccesses] = counts.accesses.value_or(0);
    reading[kAccessedBytes] = kBytesPerAccess * reading[kAccesses];
  }
  if ((named & kCpuGauge) != 0)
    reading[kCpuTime] = static_cast<double>(segment::NanosecondsOn(CLOCK_THREAD_CPUTIME_ID));
  return reading;
}

}  // namespace ranktap::record
