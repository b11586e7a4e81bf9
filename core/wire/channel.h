// The client's side of a gRPC connection to a collector, which the commands and Stream open. It
// also converts between gRPC's statuses and Abseil's, for the collector too.

#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "core/wire/bounded.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap {

// Always over TLS, even on loopback: another user may have taken a dead collector's port, and must
// not be handed the token. Never through a proxy.
std::shared_ptr<grpc::Channel> OpenChannel(const v1::Collector& connection,
                                           const std::string& address);

// Adds a token to a call.
void Authorize(const std::string& token, grpc::ClientContext& context);

// See ParseWithin().
absl::StatusOr<size_t> ParseWithin(size_t most, const grpc::ByteBuffer& bytes,
                                   google::protobuf::Message& message);

absl::Status FromGrpc(const grpc::Status& status);
grpc::Status ToGrpc(const absl::Status& status);

// First thing in a process. gRPC and Protobuf then do not log what we report ourselves.
void SetUpLibraries();

}  // namespace ranktap
