// The parts that every collector is made of, and the gRPC server over them. The home's collector
// (collector.cc) and those in memory (in_memory_collector.cc) are both built on it.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "server/auth/authorizer.h"
#include "server/daemon/identity.h"
#include "server/ingest/committer.h"
#include "server/ingest/connected_agents.h"
#include "server/rpc/service.h"
#include "server/store/store.h"

namespace grpc {
class Channel;
}

namespace ranktap {

// Sets up the process for a collector: private files, many streams, no death by a failed write.
// Fails if the process's limits leave no room for one.
absl::Status PrepareToServe();

// For a Watchdog over a collector's start, once its store is open.
inline constexpr absl::Duration kLongestStart = absl::Seconds(15);

enum class Ports : uint8_t { kNone, kTlsOnly, kAll };

// Like its threads, it lasts until the process exits: a collector has to survive being killed, so
// that is also how it stops.
struct Services {
  Services(Identity identity, std::unique_ptr<store::Store> store,
           ingest::Committer::Observer observer);

  // Serves gRPC on the ports that the identity names, or on any where it names none, and fills
  // those in. Returns a way to the services from inside the process.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> Start(rpc::Controls controls, Ports ports);

  Identity identity;
  const std::unique_ptr<store::Store> store;
  Authorizer authorizer;
  ingest::ConnectedAgents agents;
  ingest::Committer committer;
};

}  // namespace ranktap
