// The gRPC service ranktap.v1.Ingest, to which agents stream their deliveries. It checks each one
// and hands it to the Committer. Services::Start() adds it to the collector's server.
#pragma once

#include <memory>

#include "server/auth/authorizer.h"
#include "server/ingest/committer.h"
#include "server/ingest/connected_agents.h"

namespace grpc {
class ServerBuilder;
}

namespace ranktap::ingest {

// All streams share one thread and one completion queue. A stream's next delivery is read only when
// its last is committed, so a slow store slows the senders and nothing piles up here.
class Service {
 public:
  // Adds the service to a server that is yet to be built. It lasts until the process exits.
  static Service& AddTo(grpc::ServerBuilder& builder, Authorizer& authorizer, Committer& committer,
                        ConnectedAgents& agents);

  // Once the server has started.
  virtual void Start() = 0;

 protected:
  ~Service() = default;
};

}  // namespace ranktap::ingest
