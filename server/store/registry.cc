#include "server/store/registry.h"

namespace ranktap::store {

void Registry::PutToken(const std::string& hash, const v1::Token& token) {
  database_.Execute("INSERT INTO tokens VALUES (?, ?) ON CONFLICT DO NOTHING", hash, token);
}

std::optional<v1::Token> Registry::GetToken(const std::string& hash) {
  return First<v1::Token>(database_.Query("SELECT record FROM tokens WHERE hash = ?", hash));
}

std::vector<v1::Token> Registry::ListTokens() {
  return All<v1::Token>(database_.Query("SELECT record FROM tokens ORDER BY hash"));
}

// A hash is hexadecimal, and begins with the id.
void Registry::DeleteToken(const std::string& id) {
  database_.Execute("DELETE FROM tokens WHERE hash >= ? AND hash < ?", id, id + "g");
}

void Registry::PutCollector(const std::string& id, absl::Time heard_at,
                            const v1::Collector& connection) {
  database_.Execute(
      "INSERT INTO collectors VALUES (?, ?, ?) "
      "ON CONFLICT (id) DO UPDATE SET heard_ns = excluded.heard_ns, record = excluded.record",
      id, absl::ToUnixNanos(heard_at), connection);
}

std::vector<v1::Collector> Registry::ListPeers(const std::string& id, absl::Time since) {
  return All<v1::Collector>(
      database_.Query("SELECT record FROM collectors WHERE id != ? AND heard_ns >= ? ORDER BY id",
                      id, absl::ToUnixNanos(since)));
}

void Registry::AddCommand(const std::string& sender, absl::Time now, const Queued& queued) {
  database_.Execute("INSERT INTO commands (sender, job, time_ns, record) VALUES (?, ?, ?, ?)",
                    sender, queued.job, absl::ToUnixNanos(now), queued.command);
}

std::vector<Registry::Queued> Registry::ListCommands(const std::string& reader,
                                                     int64_t after_serial) {
  std::vector<Queued> all;
  const auto rows = database_.Query(
      "SELECT serial, job, record FROM commands WHERE sender != ? AND serial > ? ORDER BY serial",
      reader, after_serial);
  while (rows->Next())
    all.push_back({rows->Integer(0), std::string(rows->Bytes(1)), rows->Get<v1::Command>(2)});
  return all;
}

void Registry::DeleteCommands(absl::Time before) {
  database_.Execute("DELETE FROM commands WHERE time_ns < ?", absl::ToUnixNanos(before));
}

}  // namespace ranktap::store
