// Reads a thread's registers by stopping it for a moment. TakeStacks() does so only with
// `may_stop`.

#pragma once

#include <sys/types.h>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/agent/stacks/capture.h"

namespace ranktap::agent {

// Stops a thread with ptrace, and lets it go on as soon as `look` returns. That makes some of its
// system calls fail with EINTR. If it does not stop in time, the calling thread must exit soon:
// only that releases it.
absl::Status WhileStopped(pid_t thread, absl::FunctionRef<void(const Registers&)> look);

}  // namespace ranktap::agent
