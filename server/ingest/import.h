// Reads a job from a file into the store. The ImportJob method (server/rpc/streams.cc) calls it
// with the file that a client has sent.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "ranktap/v1/query.pb.h"
#include "server/store/store.h"

namespace ranktap::ingest {

// Takes in an open archive or journal, in one transaction. Errors give its `name` and the place.
//
// An archive replaces the job that it holds only if it is of a later moment, and one that is
// running only if it has its end. A journal adds what is missing, as far as it is whole.
absl::StatusOr<v1::ImportJobResponse> Import(store::Store& store, int file,
                                             const std::string& name);

}  // namespace ranktap::ingest
