#pragma once

#include "absl/status/statusor.h"
#include "ranktap/v1/query.pb.h"
#include "server/ingest/hub.h"
#include "server/store/store.h"

namespace ranktap::query {

// See Query.MoveJob.
absl::StatusOr<v1::Job> Move(store::Store& store, ingest::Hub& hub,
                             const v1::MoveJobRequest& request);

}  // namespace ranktap::query
