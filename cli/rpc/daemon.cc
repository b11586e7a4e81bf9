#include "cli/rpc/daemon.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/os/batch_job.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/os/subprocess.h"
#include "server/daemon/in_memory_collector.h"
#include "server/daemon/lease.h"

namespace ranktap::cli {

absl::StatusOr<Home> OpenHome(const Settings& settings) {
  constexpr char kWayOut[] = "set RANKTAP_HOME to a folder that you can write";
  if (settings.home.empty())
    return absl::FailedPreconditionError(absl::StrCat("HOME is not set; ", kWayOut));
  const absl::Status status = MakePrivateFolder(settings.home);
  if (!status.ok())
    return absl::FailedPreconditionError(absl::StrCat(status.message(), "; ", kWayOut));
  return Home{settings.home};
}

absl::Status EnsureCollector(const Home& home) {
  if (Lease::Holder(home)) return absl::OkStatus();
  const absl::Status status =
      OutputOf({"/proc/self/exe", "serve", "--home", home.path, "--idle-exit", "30m"},
               absl::Seconds(20))
          .status();
  // Another command may have been quicker.
  if (status.ok() || Lease::Holder(home)) return absl::OkStatus();
  return absl::UnavailableError(absl::StripPrefix(status.message(), "ranktap: "));
}

absl::StatusOr<Client> FindCollector(const Settings& settings) {
  if (!settings.collector.empty()) {
    const absl::StatusOr<v1::Collector> connection = ReadConnectionFile(settings.collector);
    if (!connection.ok())
      return absl::InvalidArgumentError(
          absl::StrCat("--collector: ", connection.status().message()));
    return Client::Connect(*connection, absl::Seconds(5));
  }
  const Home home{settings.home};
  // The holder may be starting, or may have died on another host, which takes a while to show.
  const absl::Time deadline = SteadyNow() + Lease::kExpiresAfter + Lease::kRenewEvery;
  for (absl::Duration pause = absl::Milliseconds(5); !home.path.empty() && Lease::Holder(home);
       pause *= 1.3) {
    const absl::StatusOr<v1::Collector> connection = ReadConnectionFile(home.connection_file());
    absl::StatusOr<Client> client =
        connection.ok() ? Client::Connect(*connection, absl::Seconds(2)) : connection.status();
    if (client.ok() || absl::IsResourceExhausted(client.status())) return client;
    if (const auto owner = Lease::Holder(home); owner && SteadyNow() > deadline) {
      // Until a collector has started, the connection file is its predecessor's.
      const bool has_started =
          connection.ok() && (owner->pid == 0 || owner->pid == connection->pid());
      return absl::UnavailableError(absl::StrCat(
          has_started ? std::string(client.status().message())
                      : "the collector " + owner->Where() + " has not finished starting",
          "; run this on that host, or end that process"));
    }
    absl::SleepFor(std::min(pause, absl::Milliseconds(500)));
  }
  return absl::NotFoundError(absl::StrCat("no collector is running for ", home.path.string()));
}

absl::StatusOr<Client> OpenJournals(const Home& home, const std::string& run_id) {
  ASSIGN_OR_RETURN(InnerCollector view, ViewJournals(home, run_id));
  return Client(std::move(view.connection), std::move(view.channel));
}

absl::StatusOr<Client> ReachCollector(const Settings& settings) {
  absl::StatusOr<Client> client = FindCollector(settings);
  if (absl::IsUnavailable(client.status()) && settings.collector.empty() && !BatchJobId().empty()) {
    client = OpenJournals({settings.home}, "");
  }
  if (absl::IsNotFound(client.status())) {
    ASSIGN_OR_RETURN(const Home home, OpenHome(settings));
    if (BatchJobId().empty()) RETURN_IF_ERROR(EnsureCollector(home));
    client = BatchJobId().empty() ? FindCollector(settings) : OpenJournals(home, "");
  }
  if (client.ok()) RETURN_IF_ERROR(client->GetCollector().status());
  return client;
}

std::string LinkTo(const v1::Collector& connection, bool with_token, const std::string& job) {
  return absl::StrCat(connection.url(), with_token ? "?token=" + connection.token() : "",
                      job.empty() ? "" : "#/jobs/" + job);
}

std::string LinkForStderr(const v1::Collector& connection, const std::string& job) {
  if (isatty(STDERR_FILENO) != 0) return LinkTo(connection, true, job);
  return LinkTo(connection, false, job) + " on " + connection.host() +
         " (`ranktap status` gives the token)";
}

}  // namespace ranktap::cli
