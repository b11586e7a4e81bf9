// Checks that the limits on a process leave room for our threads. gRPC hangs or aborts when it is
// refused one, and each that we take is one less for the job. So the commands, the Uplink and the
// collector ask here before they start gRPC.

#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/os/system.h"

namespace ranktap {

struct Needs {
  // Those of a process that talks to a collector, and of a collector.
  static Needs OfClient();
  static Needs OfCollector();

  int64_t threads = 0;
  uint64_t address_bytes = 0;
};

// Fails, naming the limit, if `ulimit -u`, -v or -d, or a cgroup's count of tasks, leaves too
// little. `root` is where /proc and /sys are.
absl::Status CheckHeadroom(const Needs& needs, const fs::path& root = "/");

// Under a limit on address space, makes the threads that start from now on take little of it.
void SpareAddressSpace();

}  // namespace ranktap
