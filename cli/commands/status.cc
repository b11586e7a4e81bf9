#include "core/os/status.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/commands/list.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

nlohmann::ordered_json HealthRecord(const v1::Collector& connection) {
  if (!connection.has_health()) return nullptr;
  const v1::CollectorHealth& health = connection.health();
  return {{"store_bytes", health.store_bytes()},
          {"streams", health.streams()},
          {"failure", health.failure()},
          {"notices", std::vector(health.notices().begin(), health.notices().end())}};
}

std::string HealthLines(const v1::Collector& connection) {
  std::string text;
  for (const v1::Collector& peer : connection.peers())
    absl::StrAppend(&text, "Peer       process ", peer.pid(), " on ", Printable(peer.host()), "\n");
  const v1::CollectorHealth& health = connection.health();
  if (health.store_bytes() > 0)
    absl::StrAppend(&text, "Store      ", FormatBytes(health.store_bytes()), "\n");
  if (!health.failure().empty())
    absl::StrAppend(&text, "Trouble    nothing can be stored: ", Printable(health.failure()), "\n");
  for (const std::string& notice : health.notices())
    absl::StrAppend(&text, "           ", Printable(notice), "\n");
  return text;
}

absl::StatusOr<int> Status(const Invocation& invocation) {
  const absl::StatusOr<Client> client = FindCollector(invocation.settings);
  if (absl::IsNotFound(client.status())) {
    return absl::NotFoundError(
        absl::StrCat(client.status().message(), "; `ranktap serve` starts one"));
  }
  RETURN_IF_ERROR(client.status());
  ASSIGN_OR_RETURN(const v1::Collector connection, client->GetCollector());
  const std::string grpc = absl::StrCat("127.0.0.1:", connection.grpc_port());
  const std::string tunnel =
      absl::StrFormat("ssh -N -L %d:127.0.0.1:%d %s", connection.http_port(),
                      connection.http_port(), ShellLine({UserName() + "@" + connection.host()}));
  const std::string home = ValidUtf8(invocation.settings.home.string());
  if (invocation.Has("json")) {
    const nlohmann::ordered_json status = {
        {"pid", connection.pid()},
        {"host", connection.host()},
        {"home", home},
        {"grpc", grpc},
        {"url", LinkTo(connection, true)},
        {"token", connection.token()},
        {"ssh", ValidUtf8(tunnel)},
        {"collector", ValidUtf8(invocation.settings.ConnectionFile().string())},
        {"health", HealthRecord(connection)}};
    RETURN_IF_ERROR(Print(status.dump(2) + "\n"));
    return 0;
  }
  RETURN_IF_ERROR(
      Print(absl::StrFormat("Collector  process %d on %s\n"
                            "Home       %s\n"
                            "Dashboard  %s\n"
                            "Laptop     %s    # then open the same link\n"
                            "gRPC       %s\n",
                            connection.pid(), Printable(connection.host()), Printable(home),
                            LinkTo(connection, true), Printable(tunnel), grpc) +
            HealthLines(connection)));
  return 0;
}

}  // namespace

Command StatusCommand() {
  return {"status",
          "",
          "Show where the collector runs, and the dashboard's link",
          "ranktap status",
          {{"json", "", "Print one JSON object"}},
          Status};
}

}  // namespace ranktap::cli
