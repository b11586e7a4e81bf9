// The collector's /metrics page, for Prometheus to scrape. site.cc routes requests for it here.
#pragma once

#include <memory>
#include <string>

#include "server/http/server.h"

namespace grpc {
class Channel;
}

namespace ranktap::http {

// A few series for each job that runs or has just ended, however many ranks and regions it has. An
// administrator also gets the collector's own. It is OpenMetrics if the request accepts that.
Response Metrics(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                 const Request& request);

}  // namespace ranktap::http
