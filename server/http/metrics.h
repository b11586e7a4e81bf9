#pragma once

#include <memory>
#include <string>

#include "server/http/server.h"

namespace grpc {
class Channel;
}

namespace ranktap::http {

// The page for Prometheus: a few series for each job that runs or has just ended, however many
// ranks and regions it has, and for an administrator the collector's own. It is OpenMetrics if the
// request accepts that.
Response Metrics(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                 const Request& request);

}  // namespace ranktap::http
