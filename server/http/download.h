// Serves a job's export as an HTTP download. site.cc routes such requests here.
#pragma once

#include <memory>
#include <string>

#include "ranktap/v1/query.pb.h"
#include "server/http/connect.h"

namespace ranktap::http {

// ExportJob, as a body that is written while it is made.
Response Download(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                  const v1::ExportJobRequest& request, std::function<bool()> is_dropped);

}  // namespace ranktap::http
