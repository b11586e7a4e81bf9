#include "server/daemon/peers.h"

#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/config/home.h"
#include "core/os/clock.h"
#include "core/os/log.h"
#include "core/os/status.h"
#include "core/wire/channel.h"
#include "ranktap/v1/query.grpc.pb.h"

namespace ranktap {
namespace {

constexpr absl::Duration kExchangeEvery = absl::Milliseconds(200);
constexpr absl::Duration kLookEvery = absl::Seconds(2);
constexpr absl::Duration kListedFor = absl::Hours(24);
constexpr absl::Duration kCommandsKeptFor = absl::Minutes(10);  // Hosts' clocks may differ.
// What collectors tell each other takes turns under this name, and holds up no job.
constexpr char kNoJob[] = "(collectors)";

}  // namespace

Peers::Peers(store::Store& store, const Authorizer& authorizer, ingest::ConnectedAgents& agents)
    : store_(store), authorizer_(authorizer), agents_(agents) {
  agents.set_pass_on([this](const std::string& job, const v1::Command& command) {
    const absl::MutexLock lock(&mutex_);
    if (!others_.empty()) unsent_.push_back({0, job, command});
    return !others_.empty();
  });
}

absl::Status Peers::Start(v1::Collector connection, std::function<void()> on_change) {
  if (!store_.is_shared()) return absl::OkStatus();
  connection_ = std::move(connection);
  connection_.clear_token();
  connection_.clear_peers();
  RETURN_IF_ERROR(Announce().status());
  RETURN_IF_ERROR(Exchange(true));
  std::thread([this, on_change = std::move(on_change)] {
    for (absl::Time look_at = SteadyNow() + kLookEvery;; absl::SleepFor(kExchangeEvery)) {
      absl::StatusOr<bool> has_changed = false;
      if (SteadyNow() >= look_at) {
        has_changed = Announce();
        look_at = SteadyNow() + kLookEvery;
      }
      if (has_changed.value_or(false)) on_change();
      const absl::Status status =
          has_changed.ok() && !List().empty() ? Exchange(false) : has_changed.status();
      if (!status.ok()) Log("cannot reach the other collectors", status);
    }
  }).detach();
  return absl::OkStatus();
}

std::vector<v1::Collector> Peers::List() {
  const absl::MutexLock lock(&mutex_);
  return others_;
}

absl::StatusOr<bool> Peers::Move(const v1::MoveJobRequest& request, const std::string& own_secret) {
  bool has_agents = false;
  for (const v1::Collector& peer : List()) {
    for (const Route& route : RoutesOf(peer)) {
      const std::shared_ptr<grpc::Channel> channel = OpenChannel(route.connection, route.address);
      if (!channel->WaitForConnected(absl::ToChronoTime(absl::Now() + absl::Seconds(1)))) continue;
      grpc::ClientContext context;
      Authorize(own_secret, context);
      context.set_deadline(absl::ToChronoTime(absl::Now() + absl::Seconds(15)));
      v1::Job job;
      const absl::Status status =
          FromGrpc(v1::Query::Stub(channel).MoveJob(&context, request, &job));
      if (!status.ok() && !absl::IsFailedPrecondition(status))
        return absl::Status(status.code(),
                            absl::StrCat("the collector on ", peer.host(), ": ", status.message()));
      has_agents |= status.ok();
      break;
    }
  }
  return has_agents;
}

absl::StatusOr<bool> Peers::Announce() {
  std::vector<v1::Collector> others;
  RETURN_IF_ERROR(store_.TransactOn({kNoJob}, [&](store::Tables& tables) {
    store::Registry registry = tables.registry();
    const absl::Time now = absl::Now();
    registry.PutToken(authorizer_.own_hash(), authorizer_.own_token());
    registry.PutCollector(authorizer_.own_token().id(), now, connection_);
    registry.DeleteCommands(now - kCommandsKeptFor);
    others = registry.ListPeers(authorizer_.own_token().id(), now - kListedFor);
    return absl::OkStatus();
  }));
  const absl::MutexLock lock(&mutex_);
  others.swap(others_);
  return !std::ranges::equal(others, others_, {}, &v1::Collector::SerializeAsString,
                             &v1::Collector::SerializeAsString);
}

// A command that cannot be queued is dropped, as is one for an agent that is between connections.
absl::Status Peers::Exchange(bool is_first) {
  const std::string& id = authorizer_.own_token().id();
  std::vector<store::Registry::Queued> commands;
  if (const absl::MutexLock lock(&mutex_); !unsent_.empty()) commands.swap(unsent_);
  if (!commands.empty()) {
    RETURN_IF_ERROR(store_.TransactOn({kNoJob}, [&](store::Tables& tables) {
      for (const auto& queued : commands) tables.registry().AddCommand(id, absl::Now(), queued);
      return absl::OkStatus();
    }));
  }
  RETURN_IF_ERROR(store_.Read([&](store::Tables& tables) {
    commands = tables.registry().ListCommands(id, serial_);
    return absl::OkStatus();
  }));
  for (const auto& [serial, job, command] : commands) {
    serial_ = serial;
    if (!is_first) agents_.CommandHere(job, command);
  }
  return absl::OkStatus();
}

}  // namespace ranktap
