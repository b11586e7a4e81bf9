#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/report/words.h"
#include "cli/rpc/archives.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Remove(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Client client, ReachHomeCollector(invocation.settings));
  // All are found first: a name means another job once its newest run is gone.
  std::set<std::string> ids;
  for (const std::string& name : invocation.operands) {
    ASSIGN_OR_RETURN(const v1::Job job, client.GetJob(name));
    if (name.size() < 6 && name != job.name() && name != job.scheduler().id() &&
        absl::StartsWithIgnoreCase(job.id(), name))
      return absl::InvalidArgumentError(
          absl::StrCat("\"", name, "\" merely begins the id ", job.id(),
                       "; to remove that job, give six digits or more"));
    ids.insert(job.id());
  }
  for (const std::string& id : ids) {
    ASSIGN_OR_RETURN(const v1::Job job, client.DeleteJob(id));
    RETURN_IF_ERROR(Print(Wrap("", "Removed " + Headline(job))));
  }
  return 0;
}

}  // namespace

Command RemoveCommand() {
  return {"rm", "JOB [JOB]*", "Remove jobs that have ended, for good", "ranktap rm 3fa2c01d9e77",
          {},   Remove};
}

}  // namespace ranktap::cli
