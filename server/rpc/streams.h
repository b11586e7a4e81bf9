// The methods of ranktap.v1.Query that stream, which service.cc calls. None holds the store while
// it waits for its client.

#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ranktap/v1/query.pb.h"
#include "server/store/store.h"

namespace ranktap::rpc {

// False once the client has left or, for reading, has sent all.
template <class Message>
using Write = absl::FunctionRef<bool(const Message&)>;
template <class Message>
using Read = absl::FunctionRef<bool(Message*)>;

absl::Status ExportJob(store::Store& store, const v1::ExportJobRequest& request,
                       Write<v1::ExportJobResponse> write);
absl::Status WatchJob(store::Store& store, v1::WatchJobRequest request,
                      Write<v1::WatchJobResponse> write, absl::FunctionRef<bool()> has_left);
absl::StatusOr<v1::ImportJobResponse> ImportJob(store::Store& store,
                                                Read<v1::ImportJobRequest> read,
                                                absl::FunctionRef<bool()> has_left);

}  // namespace ranktap::rpc
