#include <unistd.h>

#include "cli/commands/list.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "cli/top/screen.h"
#include "core/os/status.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Top(const Invocation& invocation) {
  ASSIGN_OR_RETURN(Client client, ReachCollector(invocation.settings));
  const top::Layout layout{static_cast<int>(kColumns), 60, top::AdoptLocale()};
  ASSIGN_OR_RETURN(const top::FrameData first,
                   top::FrameData::At(client, invocation.job(), layout.columns));

  // A collector that has come back may be at another address.
  const auto look = [shared = std::make_shared<Client>(std::move(client)), id = first.job.id(),
                     settings = invocation.settings](int bands) {
    shared->set_timeout(absl::Seconds(20));
    absl::StatusOr<top::FrameData> shown = top::FrameData::At(*shared, id, bands);
    if (shown.ok()) return shown;
    if (absl::StatusOr<Client> found = FindCollector(settings); found.ok())
      *shared = *std::move(found);
    return absl::IsUnavailable(shown.status())
               ? absl::UnavailableError("the collector does not answer; `ranktap serve` starts it")
               : shown;
  };
  if (isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0 && top::Show(first, look)) return 0;

  std::string text;
  for (const top::Line& line : top::FrameOf(first, layout)) text += line.text + "\n";
  RETURN_IF_ERROR(Print(text));
  return 0;
}

}  // namespace

Command TopCommand() {
  return {"top",
          "[JOB]",
          "Follow a job in the terminal, or print one frame when piped",
          "ranktap top last",
          {},
          Top};
}

}  // namespace ranktap::cli
