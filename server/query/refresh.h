#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/ingest/hub.h"
#include "server/store/store.h"

namespace ranktap::query {

// See Query.RefreshJob. A job whose agents cannot be reached is returned as it stands.
absl::StatusOr<v1::Job> Refresh(store::Store& store, ingest::Hub& hub, const std::string& name);

}  // namespace ranktap::query
