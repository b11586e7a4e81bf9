#include "core/wire/channel.h"

#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "absl/synchronization/mutex.h"
#include "core/os/headroom.h"
#include "core/text/text.h"

namespace ranktap {

std::shared_ptr<grpc::Channel> OpenChannel(const v1::Collector& connection,
                                           const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride("ranktap");
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  // A shared pool would make a new channel wait out the back-off of an old one.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  grpc::SslCredentialsOptions options;
  options.pem_root_certs = connection.certificate();
  return grpc::CreateCustomChannel(address, grpc::SslCredentials(options), arguments);
}

void Authorize(const std::string& token, grpc::ClientContext& context) {
  context.AddMetadata("authorization", "Bearer " + token);
}

absl::StatusOr<size_t> ParseWithin(size_t most, const grpc::ByteBuffer& bytes,
                                   google::protobuf::Message& message) {
  grpc::Slice whole;
  if (const grpc::Status status = bytes.DumpToSingleSlice(&whole); !status.ok())
    return FromGrpc(status);
  return ParseWithin(most, {reinterpret_cast<const char*>(whole.begin()), whole.size()}, message);
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

grpc::Status ToGrpc(const absl::Status& status) {
  // The message travels in a header, of which gRPC allows 8 kB, and may quote a user's text.
  return {static_cast<grpc::StatusCode>(status.code()), ValidUtf8(status.message().substr(0, 500))};
}

void SetUpLibraries() {
  SpareAddressSpace();
  // Debian builds Abseil with this on, and it makes each lock several times dearer.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  gpr_set_log_function([](gpr_log_func_args*) {});
  google::protobuf::SetLogHandler(nullptr);
}

}  // namespace ranktap
