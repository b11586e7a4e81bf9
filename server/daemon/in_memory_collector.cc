#include "server/daemon/in_memory_collector.h"

#include <optional>

#include "core/os/headroom.h"
#include "core/os/status.h"
#include "core/os/watchdog.h"
#include "server/daemon/relay.h"
#include "server/daemon/services.h"
#include "server/ingest/journal_follower.h"

namespace ranktap {
namespace {

absl::StatusOr<Services*> NewServices(ingest::Committer::Observer observer) {
  RETURN_IF_ERROR(CheckHeadroom(Needs::OfCollector()));
  ASSIGN_OR_RETURN(Identity identity, Identity::Create());
  ASSIGN_OR_RETURN(auto store, store::Store::Open(":memory:"));
  return new Services(std::move(identity), std::move(store), std::move(observer));
}

rpc::Controls ControlsOf(Services* services, ingest::JournalFollower* follower = nullptr) {
  return {.describe = [=] { return services->identity.connection; },
          .catch_up =
              [=] {
                if (follower != nullptr) follower->CatchUp();
                services->committer.examiner().CatchUp();
              }};
}

}  // namespace

absl::Status StartPrivateCollector(const Home& home, const fs::path& connection_file) {
  RETURN_IF_ERROR(PrepareToServe());
  const Watchdog watchdog(kLongestStart);
  static Relay* relay = nullptr;
  ASSIGN_OR_RETURN(Services * services,
                   NewServices([](auto arrivals) { relay->Forward(arrivals); }));
  relay = new Relay(home, services->agents);
  RETURN_IF_ERROR(services->Start(ControlsOf(services), Ports::kTlsOnly).status());
  RETURN_IF_ERROR(MakePrivateFolder(connection_file.parent_path()));
  return WriteConnectionFile(connection_file, services->identity.connection);
}

absl::StatusOr<InnerCollector> StartEmptyCollector() {
  ASSIGN_OR_RETURN(Services * services, NewServices([](auto /*arrivals*/) {}));
  ASSIGN_OR_RETURN(auto channel, services->Start(ControlsOf(services), Ports::kNone));
  return InnerCollector{services->identity.connection, std::move(channel)};
}

absl::StatusOr<InnerCollector> ViewJournals(const Home& home, const std::string& run_id) {
  ASSIGN_OR_RETURN(Services * services, NewServices([](auto /*arrivals*/) {}));
  auto* follower = new ingest::JournalFollower(home.journals(), services->committer,
                                               {.prefix = run_id, .owns_them = false});
  ASSIGN_OR_RETURN(auto channel, services->Start(ControlsOf(services, follower), Ports::kNone));
  return InnerCollector{services->identity.connection, std::move(channel)};
}

}  // namespace ranktap
