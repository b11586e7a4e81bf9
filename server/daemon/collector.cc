#include "server/daemon/collector.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <atomic>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "core/os/log.h"
#include "core/os/signals.h"
#include "core/os/status.h"
#include "core/os/waker.h"
#include "core/os/watchdog.h"
#include "core/text/text.h"
#include "server/daemon/lease_renewer.h"
#include "server/daemon/peers.h"
#include "server/daemon/services.h"
#include "server/daemon/store_pruner.h"
#include "server/http/site.h"
#include "server/ingest/journal_follower.h"
#include "server/ingest/worker.h"

namespace ranktap {
namespace {

constexpr Keep kUsersKeep = {.bytes = 1'000'000'000};

// The port that the user asks for must be free. The one used last time is only preferred.
absl::StatusOr<int> ChoosePort(const char* flag, int asked, int last) {
  const int port = asked != 0 ? asked : last;
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int yes = 1;
  setsockopt(*probe, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  const sockaddr_in address{AF_INET, htons(port)};
  if (bind(*probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return port;
  if (asked == 0) return 0;
  const absl::Status error = SystemError(absl::StrCat("cannot listen on port ", port));
  return absl::UnavailableError(absl::StrCat(error.message(), "; choose another with ", flag));
}

// A private collector that was killed leaves its connection file behind. No batch job lasts this
// long.
void RemoveOldConnectionFiles(const Home& home) {
  std::error_code error;
  for (fs::directory_iterator connection(home.private_connection_files(), error), end;
       connection != end; connection.increment(error)) {
    if (fs::file_time_type::clock::now() - connection->last_write_time(error) >
        std::chrono::days(60))
      fs::remove(*connection, error);
  }
}

class Collector {
 public:
  Collector(const Settings& settings, LeaseRenewer& lease, Identity identity,
            std::unique_ptr<store::Store> store)
      : settings_(settings),
        home_{settings.home},
        lease_(lease),
        services_(std::move(identity), std::move(store), [](auto /*arrivals*/) {}),
        follower_(home_.journals(), services_.committer, {.owns_them = true}),
        peers_(*services_.store, services_.authorizer, services_.agents),
        pruner_(*services_.store,
                settings.keep.value_or(services_.store->is_shared() ? Keep() : kUsersKeep)) {}

  absl::Status Start() {
    v1::Collector& connection = services_.identity.connection;
    ASSIGN_OR_RETURN(const int http_port,
                     ChoosePort("--http-port", settings_.http_port, connection.http_port()));
    ASSIGN_OR_RETURN(const int grpc_port,
                     ChoosePort("--grpc-port", settings_.grpc_port, connection.grpc_port()));
    connection.set_grpc_port(grpc_port);
    ASSIGN_OR_RETURN(const int tls_port,
                     ChoosePort("--tls-port", settings_.tls_port, connection.tls_port()));
    connection.set_tls_port(tls_port);
    connection.clear_peers();
    ASSIGN_OR_RETURN(
        auto channel,
        services_.Start({[this] { return Describe(); }, [this] { CatchUp(); }, [this] { Stop(); },
                         [this](const std::string& job) { follower_.Forget(job); },
                         [this](const v1::MoveJobRequest& request) {
                           return peers_.Move(request, services_.identity.connection.token());
                         }},
                        Ports::kAll));

    KeyPair pair = services_.identity.site;
    if (pair.key.empty() && !settings_.listen.starts_with("127."))
      pair = {connection.certificate(), services_.identity.key};
    ASSIGN_OR_RETURN(const int port,
                     http::Serve({settings_.listen, http_port, pair.certificate, pair.key},
                                 http::Site(services_.authorizer, std::move(channel))));
    connection.set_http_port(port);
    connection.set_url(absl::StrCat(
        pair.key.empty() ? "http://" : "https://",
        settings_.listen == "0.0.0.0" ? connection.host() : settings_.listen, ":", port, "/"));
    if (!settings_.url.empty()) connection.set_url(ValidUtf8(settings_.url));
    RETURN_IF_ERROR(peers_.Start(connection, [this] {
      if (const absl::Status status = WriteConnectionFile(home_.connection_file(), Connection());
          !status.ok())
        Log("cannot list the other collectors", status);
    }));
    RETURN_IF_ERROR(WriteConnectionFile(home_.connection_file(), Connection()));
    pruner_.Start();
    journal_worker_.emplace([this] {
      if (follower_.CatchUp()) journals_grew_ = true;
      return ingest::Worker::Rest{absl::ZeroDuration(), absl::Seconds(1)};
    });
    started_.Notify();
    return absl::OkStatus();
  }

  // Returns why it is time to exit.
  const char* Wait(const Signals& signals) {
    for (;;) {
      waker_.SleepUntil(SteadyNow() + Lease::kRenewEvery, {signals.descriptor()});
      if (!lease_.Holds()) return "the home is no longer ours";
      if (signals.Take()) return "signalled";
      if (stopping_) return "asked to";
      if (services_.agents.CountJobs() > 0 || journals_grew_.exchange(false))
        busy_at_ = SteadyNow();
      if (SteadyNow() - std::max(busy_at_, services_.authorizer.last_admitted()) >
          settings_.idle_exit)
        return "idle";
    }
  }

  // A collector that has been replaced must not write the store again, even to close it.
  void Close() {
    if (lease_.Renew()) services_.store->Close();
  }

 private:
  // Every command begins with this, and so sees all that is in journals, unless those grow faster
  // than they are read.
  void CatchUp() {
    started_.WaitForNotification();
    journal_worker_->Notify(true);
    journal_worker_->CatchUp(absl::Seconds(services_.authorizer.streams() > 0 ? 5 : 100));
    services_.committer.examiner().CatchUp();
  }

  v1::Collector Describe() {
    started_.WaitForNotification();
    v1::Collector connection = Connection();
    v1::CollectorHealth& health = *connection.mutable_health() = services_.committer.health();
    if (const absl::Status damage = services_.store->damage(); !damage.ok())
      health.set_failure(ValidUtf8(damage.message()));
    health.set_streams(services_.authorizer.streams());
    pruner_.Describe(health);
    return connection;
  }

  v1::Collector Connection() {
    v1::Collector connection = services_.identity.connection;
    for (v1::Collector& peer : peers_.List()) *connection.add_peers() = std::move(peer);
    return connection;
  }

  void Stop() {
    stopping_ = true;
    waker_.Wake();
  }

  const Settings settings_;
  const Home home_;
  LeaseRenewer& lease_;
  Services services_;
  ingest::JournalFollower follower_;
  Peers peers_;
  StorePruner pruner_;
  Waker waker_;
  absl::Notification started_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> journals_grew_ = false;
  std::optional<ingest::Worker> journal_worker_;  // From Start().
  absl::Time busy_at_ = SteadyNow();
};

// NFS keeps the locks of a host that has died. The connection file still names the last collector
// that ran.
absl::Status ExplainLock(const Home& home, const absl::Status& locked) {
  const absl::StatusOr<v1::Collector> last = ReadConnectionFile(home.connection_file());
  if (!last.ok() || last->host() == HostName())
    return absl::UnavailableError(absl::StrCat(locked.message(), " by another program; close it"));
  return absl::UnavailableError(absl::StrCat(
      locked.message(), ", probably by the last collector, ",
      Lease::Owner{last->host(), last->pid()}.Where(),
      "; end that process or, if its host is down, wait 90 s for the file server to notice. If it "
      "never does, replace the store with a copy of itself"));
}

absl::StatusOr<std::unique_ptr<store::Store>> OpenStore(const Settings& settings,
                                                        LeaseRenewer& lease) {
  const Home home{settings.home};
  store::Options options;
  options.may_write = [&lease] {
    return lease.Holds() ? absl::OkStatus() : absl::UnavailableError("the home is no longer ours");
  };
  options.reserve.emplace(home.reserve());
  auto store = store::Store::Open(settings.store.empty() ? home.store().string() : settings.store,
                                  std::move(options));
  if (absl::IsAborted(store.status())) return ExplainLock(home, store.status());
  return store;
}

}  // namespace

absl::Status RunCollector(const Settings& settings, const std::function<void()>& on_ready) {
  const Signals signals = {SIGTERM, SIGINT};
  RETURN_IF_ERROR(PrepareToServe());
  const Home home{settings.home};
  // Only a running collector can remove a job, and so make room.
  if (!Lease::Holder(home) && !CheckDiskHasRoom(home.path).ok())
    store::Reserve(home.reserve()).Spend(store::Reserve::kBytes / 8);
  ASSIGN_OR_RETURN(Lease taken, Lease::Take(home));
  static LeaseRenewer& lease = *new LeaseRenewer(std::move(taken));
  const absl::Cleanup give_up_the_lease = [] { lease.Release(); };
  ASSIGN_OR_RETURN(Identity identity, Identity::Of(home));
  ASSIGN_OR_RETURN(identity.site, KeyPair::Read(settings.certificate, settings.key));
  ASSIGN_OR_RETURN(auto store, OpenStore(settings, lease));
  std::optional<Watchdog> watchdog(kLongestStart);
  static Collector& collector =
      *new Collector(settings, lease, std::move(identity), std::move(store));
  absl::Status status = collector.Start();
  watchdog.reset();
  if (status.ok()) {
    on_ready();
    store::Reserve(home.reserve()).Fill();
    RemoveOldConnectionFiles(home);
    Log(absl::StrCat("started on ", HostName(), " as process ", getpid()));
    Log(absl::StrCat("stopping: ", collector.Wait(signals)));
  }
  collector.Close();
  return status;
}

}  // namespace ranktap
