// All that a collector serves over HTTP: the dashboard's files, the query API, downloads and
// /metrics. server/daemon/collector.cc gives this handler to Serve().
#pragma once

#include <memory>

#include "server/auth/authorizer.h"
#include "server/http/connect.h"
#include "server/http/server.h"

namespace ranktap::http {

// The dashboard's files and the query API are all behind the token. That comes as a bearer, or in
// the link that `ranktap status` prints, which trades it for a cookie.
Handler Site(Authorizer& authorizer, std::shared_ptr<grpc::Channel> channel);

}  // namespace ranktap::http
