// Lets one thread sleep until a deadline, a descriptor or another thread calls for it. The agent,
// the collector and `ranktap run` wait on one.

#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <vector>

#include "core/os/clock.h"
#include "core/os/descriptor.h"

namespace ranktap {

class Waker {
 public:
  // From any thread. If nobody sleeps, the next sleep ends at once.
  void Wake() const { eventfd_write(*event_, 1); }

  // `deadline` is on SteadyNow()'s clock. Negative descriptors are passed over. Returns whether
  // any descriptor is readable.
  bool SleepUntil(absl::Time deadline, const std::vector<int>& descriptors = {}) const {
    std::vector<pollfd> watched = {{*event_, POLLIN, 0}};
    for (int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
    const timespec timeout =
        absl::ToTimespec(std::clamp(deadline - SteadyNow(), absl::ZeroDuration(), absl::Hours(1)));
    ppoll(watched.data(), watched.size(), &timeout, nullptr);
    eventfd_t count = 0;
    eventfd_read(*event_, &count);
    return std::any_of(watched.begin() + 1, watched.end(),
                       [](pollfd one) { return one.revents != 0; });
  }

 private:
  Descriptor event_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace ranktap
