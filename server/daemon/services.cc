#include "server/daemon/services.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <malloc.h>
#include <sys/stat.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "core/os/headroom.h"
#include "server/ingest/service.h"

namespace ranktap {

namespace {

// Past these, gRPC slows senders and then resets streams, and refuses calls.
constexpr size_t kMostBufferBytes = 512 << 20;
constexpr int kMostThreads = 1024;

}  // namespace

absl::Status PrepareToServe() {
  if (const absl::Status room = CheckHeadroom(Needs::OfCollector()); !room.ok())
    return {room.code(), absl::StrCat("cannot start a collector: ", room.message())};
  umask(0077);
  // With a heap for each thread, one could not use what another had freed.
  mallopt(M_ARENA_MAX, 1);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  RaiseDescriptorLimit();
  return absl::OkStatus();
}

Services::Services(Identity identity, std::unique_ptr<store::Store> store,
                   ingest::Committer::Observer observer)
    : identity(std::move(identity)),
      store(std::move(store)),
      authorizer(this->identity.connection.token(), *this->store),
      committer(*this->store, agents, std::move(observer)) {}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Services::Start(rpc::Controls controls,
                                                               Ports ports) {
  v1::Collector& connection = identity.connection;
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({identity.key, connection.certificate()});
  if (!identity.site.key.empty())
    tls.pem_key_cert_pairs.push_back({identity.site.key, identity.site.certificate});
  int tls_port = 0;
  int grpc_port = 0;

  // They tell nothing of any job, so they need no token.
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  if (ports != Ports::kNone) {
    builder.AddListeningPort(absl::StrCat("[::]:", connection.tls_port()),
                             grpc::SslServerCredentials(tls), &tls_port);
  }
  if (ports == Ports::kAll) {
    builder.AddListeningPort(absl::StrCat("127.0.0.1:", connection.grpc_port()),
                             grpc::InsecureServerCredentials(), &grpc_port);
  }
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // So that the streams of a node that lost power are closed.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 300'000);
  builder.SetMaxReceiveMessageSize(32 << 20);
  // Probing would widen each stream's window, and so what a slow store lets pile up.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(kMostBufferBytes).SetMaxThreads(kMostThreads));
  controls.after_import = [this] { committer.renewer().Notify(); };
  rpc::AddServices(builder, authorizer, *store, agents, std::move(controls));
  ingest::Service& ingest = ingest::Service::AddTo(builder, authorizer, committer, agents);
  grpc::Server* server = builder.BuildAndStart().release();
  if (server == nullptr) return absl::UnavailableError("cannot listen for gRPC");
  ingest.Start();
  for (const char* service : {"ranktap.v1.Query", "ranktap.v1.Admin", "ranktap.v1.Ingest"})
    server->GetHealthCheckService()->SetServingStatus(service, true);

  identity.MoveHere();
  connection.set_tls_port(tls_port);
  connection.set_grpc_port(grpc_port);
  return server->InProcessChannel({});
}

}  // namespace ranktap
