// Has the kernel capture another process's thread, at intervals of that thread's CPU time. The
// Sampler uses repeating events, and TakeStacks() single ones.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/agent/stacks/capture.h"
#include "core/os/descriptor.h"

namespace ranktap::agent {

// The thread gets no signal and is never stopped. A moment that it spends in the kernel gives
// nothing, unless the event sees_kernel().
class PerfEvent {
 public:
  // An error's message says which setting stands in the way. It is NotFound if the thread is gone,
  // and ResourceExhausted if closing other events would help.
  static absl::StatusOr<PerfEvent> Once(pid_t thread);
  static absl::StatusOr<PerfEvent> Every(absl::Duration interval, pid_t thread);
  // A single one with a smaller copy, for those who keep many.
  static absl::StatusOr<PerfEvent> Brief(absl::Duration delay, pid_t thread);

  // It takes root, or a kernel.perf_event_paranoid of 1 or less.
  bool sees_kernel() const { return sees_kernel_; }
  // The thread's CPU time while the event was armed.
  absl::Duration Counted() const;
  // For a single event that has not given its capture: calls that off, or goes on with it.
  void SetPaused(bool is_paused);

  // For a single event that has given its capture: asks for one more.
  void Rearm();
  void SetInterval(absl::Duration interval);

  struct Listener {
    absl::FunctionRef<void(const Capture&)> on_capture;
    absl::FunctionRef<void()> on_new_code;  // The thread has mapped some.
  };
  // Passes on what has happened since the last call, in order. A repeating event holds seven
  // captures, and drops those that follow.
  void Drain(const Listener& listener);

 private:
  static absl::StatusOr<PerfEvent> Open(pid_t thread, absl::Duration interval, bool is_once,
                                        uint32_t stack_bytes, size_t ring_bytes);

  Descriptor event_;
  std::shared_ptr<void> ring_;
  size_t ring_bytes_ = 0;
  bool sees_kernel_ = false;
};

}  // namespace ranktap::agent
