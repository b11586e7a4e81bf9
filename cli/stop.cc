#include "absl/time/clock.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/terminal.h"
#include "core/clock.h"
#include "core/status.h"
#include "server/lease.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Stop(const Invocation& invocation) {
  const absl::StatusOr<Client> client = FindCollector(invocation.settings);
  if (absl::IsNotFound(client.status())) {
    Say(client.status().message());
    return 0;
  }
  RETURN_IF_ERROR(client.status());
  // It may be gone before its reply is, so the lease decides.
  const absl::Status asked = client->StopCollector();
  if (absl::IsPermissionDenied(asked)) return asked;
  const absl::Time deadline = SteadyNow() + absl::Seconds(30);
  while (Lease::Holder({invocation.settings.home})) {
    if (SteadyNow() > deadline)
      return asked.ok() ? absl::DeadlineExceededError("the collector has not stopped in 30 s")
                        : asked;
    absl::SleepFor(absl::Milliseconds(10));
  }
  return 0;
}

}  // namespace

Command StopCommand() {
  return {"stop",         "", "Stop the collector; running jobs go on, and the next one catches up",
          "ranktap stop", {}, Stop};
}

}  // namespace ranktap::cli
