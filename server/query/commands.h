// The answers of ranktap.v1.Query that need a job's agents. query.proto gives their contracts.
// server/rpc/service.cc calls them.

#pragma once

#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "ranktap/v1/query.pb.h"
#include "server/ingest/connected_agents.h"
#include "server/store/store.h"

namespace ranktap::query {

// A job whose agents cannot be reached is returned as it stands. `catch_up` waits for diagnosis.
absl::StatusOr<v1::Job> RefreshJob(store::Store& store, ingest::ConnectedAgents& agents,
                                   absl::FunctionRef<void()> catch_up,
                                   const v1::RefreshJobRequest& request);
// Passes a move on to the other collectors of the store. Says whether any had agents of the job.
using MoveOnPeers = std::function<absl::StatusOr<bool>(const v1::MoveJobRequest&)>;
absl::StatusOr<v1::Job> MoveJob(store::Store& store, ingest::ConnectedAgents& agents,
                                const MoveOnPeers& move_on_peers,
                                const v1::MoveJobRequest& request);
absl::StatusOr<v1::Job> DetachJob(store::Store& store, ingest::ConnectedAgents& agents,
                                  const v1::DetachJobRequest& request);
absl::StatusOr<v1::Inspection> InspectJob(store::Store& store, ingest::ConnectedAgents& agents,
                                          const v1::InspectJobRequest& request);

// Fails, saying why, unless the job's agents have been told.
inline absl::Status Tell(ingest::ConnectedAgents& agents, const v1::Job& job,
                         const v1::Command& command) {
  if (job.state() != v1::Job::RUNNING)
    return absl::FailedPreconditionError(absl::StrCat("job ", job.id(), " is not running here"));
  // A move holds a secret, which must not pass through the store.
  if (command.has_move_to() ? agents.CommandHere(job.id(), command)
                            : agents.Command(job.id(), command))
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "job ", job.id(),
      " reaches this collector only through journals or its store, so it cannot be told that"));
}

}  // namespace ranktap::query
