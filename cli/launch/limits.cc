#include "cli/launch/limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "client/segment/layout.h"
#include "core/os/headroom.h"
#include "core/os/status.h"

namespace ranktap::cli {
namespace {

// A guess at what the command starts on this host. MPI gives each rank up to three more threads.
int64_t ThreadsOf(const Words& command) {
  constexpr int64_t kForLauncher = 16;
  constexpr int64_t kRanksUnlessTold = 16;
  const Launcher launcher = LauncherOf(command);
  const int64_t asked = RanksAskedFor(launcher, command);
  const int64_t most_here = std::max<int64_t>(2 * sysconf(_SC_NPROCESSORS_ONLN), 64);
  const bool is_told = asked > 0 && launcher != Launcher::kSrun;
  return kForLauncher + 4 * (is_told ? std::min(asked, most_here) : kRanksUnlessTold);
}

}  // namespace

absl::Status CheckFileSizeLimit() {
  if (rlimit size{}; getrlimit(RLIMIT_FSIZE, &size) != 0 || size.rlim_cur >= segment::kBytes)
    return absl::OkStatus();
  return absl::FailedPreconditionError(
      "shared memory counts as a file, so `ulimit -f` must allow 32 MiB");
}

absl::Status CheckLimits(const Words& command) {
  RETURN_IF_ERROR(CheckFileSizeLimit());
  Needs needs = Needs::OfCollector();
  needs.threads += 2 * Needs::OfClient().threads + ThreadsOf(command);  // The helper and the agent.
  return CheckHeadroom(needs);
}

}  // namespace ranktap::cli
