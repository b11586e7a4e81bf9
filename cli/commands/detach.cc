#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> DetachJob(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Client client, ReachCollector(invocation.settings));
  ASSIGN_OR_RETURN(const v1::Job job, client.DetachJob(invocation.job()));
  RETURN_IF_ERROR(Print(Wrap(
      "", absl::StrCat("Job ", job.id(), " is no longer observed. What was seen of it is kept."))));
  return 0;
}

}  // namespace

Command DetachCommand() {
  return {"detach", "JOB",    "Stop observing a job, and leave it running", "ranktap detach last",
          {},       DetachJob};
}

}  // namespace ranktap::cli
