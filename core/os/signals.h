// Signals as a descriptor that can be polled. The collector waits for its signals with it.

#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <initializer_list>

#include "core/os/descriptor.h"

namespace ranktap {

// Blocks the signals in this thread and those that it starts, and makes them readable instead.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers) {
    sigset_t set;
    sigemptyset(&set);
    for (int number : numbers) sigaddset(&set, number);
    pthread_sigmask(SIG_BLOCK, &set, nullptr);
    descriptor_ = Descriptor(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  }

  int descriptor() const { return *descriptor_; }

  // Whether one has come.
  bool Take() const {
    signalfd_siginfo signal{};
    return read(*descriptor_, &signal, sizeof signal) > 0;
  }

 private:
  Descriptor descriptor_;
};

}  // namespace ranktap
