#include "client/agent/stacks/stop.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/system.h"

namespace ranktap::agent {

absl::Status WhileStopped(pid_t thread, absl::FunctionRef<void(const Registers&)> look) {
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0 ||
      ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) != 0)
    return SystemError("ptrace");
  int status = 0;
  for (const absl::Time deadline = SteadyNow() + absl::Seconds(1);
       waitpid(thread, &status, __WALL | WNOHANG) == 0; absl::SleepFor(absl::Microseconds(100))) {
    if (SteadyNow() > deadline) return absl::DeadlineExceededError("it did not stop in time");
  }
  if (!WIFSTOPPED(status)) return absl::NotFoundError("the thread is gone");
  if (const std::optional<Registers> registers = arch::RegistersOf(thread)) look(*registers);
  // It may have stopped for a signal of its own instead, which must still reach it.
  const intptr_t signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
  ptrace(PTRACE_DETACH, thread, nullptr, signal);
  return absl::OkStatus();
}

}  // namespace ranktap::agent
