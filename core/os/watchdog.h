// A time limit that kills this process unless the Watchdog is destroyed first. The collector and
// the launch code in cli/launch use it.

#pragma once

#include <csignal>
#include <ctime>

#include "absl/time/time.h"

namespace ranktap {

// A Watchdog guards work that could wait for ever while others wait for us, as gRPC's does when it
// is refused a thread. It needs no thread or handler.
class Watchdog {
 public:
  explicit Watchdog(absl::Duration limit) {
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGKILL;
    const itimerspec once{.it_value = absl::ToTimespec(limit)};
    is_set_ = timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0;
    if (is_set_) timer_settime(timer_, 0, &once, nullptr);
  }
  Watchdog(const Watchdog&) = delete;
  ~Watchdog() {
    if (is_set_) timer_delete(timer_);
  }

 private:
  timer_t timer_{};
  bool is_set_ = false;
};

}  // namespace ranktap
