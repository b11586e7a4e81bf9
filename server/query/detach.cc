#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "server/query/commands.h"
#include "server/query/queries.h"

namespace ranktap::query {

absl::StatusOr<v1::Job> DetachJob(store::Store& store, ingest::ConnectedAgents& agents,
                                  const v1::DetachJobRequest& request) {
  ASSIGN_OR_RETURN(v1::Job job, GetJob(store, request.job()));
  if (job.observed_ranks() == 0)
    return absl::FailedPreconditionError(
        absl::StrCat("job ", job.id(),
                     " is not attached: ranktap's library measures it, from inside its ranks"));
  v1::Command command;
  command.set_detach(true);
  RETURN_IF_ERROR(Tell(agents, job, command));
  for (const absl::Time deadline = SteadyNow() + absl::Seconds(10);
       job.running_ranks() > job.measured_ranks();) {
    if (SteadyNow() > deadline)
      return absl::UnavailableError(
          absl::StrCat("some agents of job ", job.id(), " have not obeyed yet"));
    absl::SleepFor(absl::Milliseconds(20));
    ASSIGN_OR_RETURN(job, GetJob(store, job.id()));
  }
  return job;
}

}  // namespace ranktap::query
