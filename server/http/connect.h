// Passes unary calls of the Connect protocol (RPC over plain HTTP) on to the collector's own gRPC
// services. It knows no method by name, so a new unary method needs no change here. site.cc routes
// API calls to it.

#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "server/http/server.h"

namespace grpc {
class Channel;
}

namespace ranktap::http {

// `path` is "/package.Service/Method". The body is JSON or binary Protobuf, as its type says.
Response CallMethod(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                    const std::string& path, const Request& request);

Response ConnectError(const absl::Status& status);

}  // namespace ranktap::http
