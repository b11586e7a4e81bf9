#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/commands/list.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "server/daemon/lease.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Stop(const Invocation& invocation) {
  const absl::StatusOr<Client> client = FindCollector(invocation.settings);
  if (absl::IsNotFound(client.status())) {
    Say(client.status().message());
    return 0;
  }
  const Home home{invocation.settings.home};
  if (const auto owner = Lease::Holder(home); owner && absl::IsResourceExhausted(client.status()))
    return absl::UnavailableError(absl::StrCat("cannot reach the collector ", owner->Where(),
                                               ", since ", client.status().message(),
                                               "; `kill` ends it too"));
  RETURN_IF_ERROR(client.status());
  // It may be gone before its reply is, so the lease decides.
  absl::Status asked = client->StopCollector();
  if (absl::IsPermissionDenied(asked)) return asked;
  const absl::Time deadline = SteadyNow() + absl::Seconds(30);
  while (const auto owner = Lease::Holder(home)) {
    if (SteadyNow() > deadline)
      return absl::DeadlineExceededError(absl::StrCat(
          "the collector ", owner->Where(), " has not stopped in 30 s; end that process"));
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
