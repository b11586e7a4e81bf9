#include "client/agent/stacks/paced_loop.h"

#include <algorithm>
#include <random>
#include <thread>

#include "absl/time/clock.h"
#include "core/os/clock.h"

namespace ranktap::agent {

bool PacedLoop::Start() {
  try {
    if (!is_running_) std::thread([this] { Run(); }).detach();
    return is_running_ = true;
  } catch (const std::system_error&) {
    return false;
  }
}

void PacedLoop::Run() {
  // Pauses vary, or a program's own rhythm might match them.
  std::minstd_rand random(std::random_device{}());
  std::uniform_real_distribution jitter(0.5, 1.5);
  absl::Duration cost = absl::Microseconds(50);  // Of a step, with its waking.
  for (absl::Duration pause = absl::Milliseconds(10), spent = ThreadCpuTime();;) {
    absl::SleepFor(std::max(pause, cost / share_of_core_) * jitter(random));
    pause = step_();
    // A step that has read a file's symbols says nothing of the next.
    const absl::Duration before = std::exchange(spent, ThreadCpuTime());
    cost += (std::min(spent - before, 4 * cost) - cost) / 32;
  }
}

}  // namespace ranktap::agent
