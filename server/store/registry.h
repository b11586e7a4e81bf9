// The SQL for what belongs to no job: tokens, and what collectors that share a store tell each
// other. The Authorizer, Peers and server/rpc/tokens.cc reach it through Tables::registry().
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "ranktap/v1/ingest.pb.h"
#include "ranktap/v1/query.pb.h"
#include "server/store/database.h"

namespace ranktap::store {

class Registry {
 public:
  explicit Registry(Database& database) : database_(database) {}

  void PutToken(const std::string& hash, const v1::Token& token);
  std::optional<v1::Token> GetToken(const std::string& hash);
  std::vector<v1::Token> ListTokens();
  void DeleteToken(const std::string& id);

  void PutCollector(const std::string& id, absl::Time heard_at, const v1::Collector& connection);
  // All but `id`, of those heard since then.
  std::vector<v1::Collector> ListPeers(const std::string& id, absl::Time since);

  struct Queued {
    int64_t serial = 0;
    std::string job;
    v1::Command command;
  };
  void AddCommand(const std::string& sender, absl::Time now, const Queued& queued);
  // Those of other senders, in order.
  std::vector<Queued> ListCommands(const std::string& reader, int64_t after_serial);
  void DeleteCommands(absl::Time before);

 private:
  Database& database_;
};

}  // namespace ranktap::store
