// The gRPC services that commands and the dashboard call. They check each caller with the
// Authorizer, and take most answers from server/query. Services::Start() adds them to the
// collector's server.
#pragma once

#include <functional>

#include "ranktap/v1/model.pb.h"
#include "server/auth/authorizer.h"
#include "server/ingest/connected_agents.h"
#include "server/query/commands.h"
#include "server/store/store.h"

namespace grpc {
class ServerBuilder;
}

namespace ranktap::rpc {

// What the services ask of the collector.
struct Controls {
  std::function<v1::Collector()> describe;
  std::function<void()> catch_up = [] {};  // With journals and diagnosis.
  std::function<void()> stop = [] {};
  // Removes what is kept of a deleted job outside the store.
  std::function<void(const std::string& job)> forget = [](const std::string& /*job*/) {};
  query::MoveOnPeers move_on_peers = [](const v1::MoveJobRequest& /*request*/) { return false; };
  std::function<void()> after_import;  // Services sets it.
};

// Adds ranktap.v1.Query and ranktap.v1.Admin to a server. They last until the process exits.
void AddServices(grpc::ServerBuilder& builder, Authorizer& authorizer, store::Store& store,
                 ingest::ConnectedAgents& agents, Controls controls);

}  // namespace ranktap::rpc
