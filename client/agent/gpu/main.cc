// ranktap-gpu: reads the node's GPUs twice a second, for the agent that started it. It is a process
// of its own, because a driver may hang or crash. See reading.h.

#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "client/agent/gpu/amd.h"
#include "client/agent/gpu/nvidia.h"

int main() {
  using namespace ranktap::gpu;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  NvidiaGpus nvidia;
  AmdGpus amd;
  for (std::vector<Reading> readings;; readings.clear()) {
    nvidia.Read(readings);
    amd.Read(readings);
    if (readings.empty()) return nvidia.was_refused() ? kDriverRefused : 0;
    for (Reading& reading : readings) {
      reading.time_ns =
          std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
      if (write(kPipe, &reading, sizeof reading) != sizeof reading) return 0;
    }
    std::this_thread::sleep_for(std::chrono::nanoseconds(kBetweenReadingsNs));
  }
}
