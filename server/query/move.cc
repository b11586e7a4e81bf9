

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "server/diagnose/assess.h"
#include "server/query/commands.h"
#include "server/query/queries.h"

namespace ranktap::query {

absl::StatusOr<v1::Job> MoveJob(store::Store& store, ingest::ConnectedAgents& agents,
                                const MoveOnPeers& move_on_peers,
                                const v1::MoveJobRequest& request) {
  if (request.to().token().empty() || request.to().certificate().empty()) {
    return absl::InvalidArgumentError(
        "to: give the whole of the other collector's connection file");
  }
  ASSIGN_OR_RETURN(v1::Job job, GetJob(store, request.job()));
  v1::Command command;
  *command.mutable_move_to() = request.to();
  bool has_agents_elsewhere = false;
  if (!request.only_here() && job.state() == v1::Job::RUNNING) {
    v1::MoveJobRequest passed = request;
    passed.set_job(job.id());
    passed.set_only_here(true);
    ASSIGN_OR_RETURN(has_agents_elsewhere, move_on_peers(passed));
  }
  if (absl::Status told = Tell(agents, job, command); !told.ok() && !has_agents_elsewhere)
    return told;
  for (const absl::Time deadline = SteadyNow() + absl::Seconds(10); agents.HasStreams(job.id());
       absl::SleepFor(absl::Milliseconds(20))) {
    if (SteadyNow() > deadline)
      return absl::UnavailableError(
          absl::StrCat("some agents of job ", job.id(), " have not obeyed yet"));
  }
  if (request.only_here()) return job;
  return store.TransactOn({job.id()}, [&](store::Tables& tables) -> absl::StatusOr<v1::Job> {
    v1::Job moved = tables.GetJob(job.id()).value_or(job);
    diagnose::NoticeMove(request.to().host(), moved);
    tables.PutJob(moved);
    return moved;
  });
}

}  // namespace ranktap::query
