// A collector's dealings with the other collectors that share its store. The home's collector
// (collector.cc) uses it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/auth/authorizer.h"
#include "server/ingest/connected_agents.h"
#include "server/store/store.h"

namespace ranktap {

// Nearly everything passes through the store: which collectors are there, whose token is whose, and
// commands for agents that report to another collector.
class Peers {
 public:
  // Before `agents` is used.
  Peers(store::Store& store, const Authorizer& authorizer, ingest::ConnectedAgents& agents);

  // Makes `connection` known, and goes on until the process exits. `on_change` runs when
  // List() has changed, but not for what it holds when this returns.
  absl::Status Start(v1::Collector connection, std::function<void()> on_change);
  // Without tokens. One that has stopped is listed for a day, since it may come back.
  std::vector<v1::Collector> List();
  // See query::MoveOnPeers. A move holds a secret, so this calls them. One that is down is passed
  // by.
  absl::StatusOr<bool> Move(const v1::MoveJobRequest& request, const std::string& own_secret);

 private:
  // Says whether the list has changed.
  absl::StatusOr<bool> Announce();
  absl::Status Exchange(bool is_first);

  store::Store& store_;
  const Authorizer& authorizer_;
  ingest::ConnectedAgents& agents_;
  v1::Collector connection_;
  int64_t serial_ = 0;  // Of the last command that was read.
  absl::Mutex mutex_;
  std::vector<v1::Collector> others_ ABSL_GUARDED_BY(mutex_);
  std::vector<store::Registry::Queued> unsent_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ranktap
