// The answers of ranktap.v1.Query that need only the store. query.proto gives their contracts.

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "ranktap/v1/query.pb.h"
#include "server/store/store.h"

namespace ranktap::query {

// `name` is whatever a user may call a job by.
absl::StatusOr<v1::Job> GetJob(store::Store& store, const std::string& name);

absl::StatusOr<v1::ListJobsResponse> ListJobs(store::Store& store,
                                              const v1::ListJobsRequest& request);
absl::StatusOr<v1::ListRanksResponse> ListRanks(store::Store& store,
                                                const v1::ListRanksRequest& request);
absl::StatusOr<v1::ListRowsResponse> ListRows(store::Store& store,
                                              const v1::ListRowsRequest& request);
absl::StatusOr<v1::ListEventsResponse> ListEvents(store::Store& store,
                                                  const v1::ListEventsRequest& request);
absl::StatusOr<v1::Traffic> GetTraffic(store::Store& store, const v1::GetTrafficRequest& request);
absl::StatusOr<v1::Timeline> GetTimeline(store::Store& store,
                                         const v1::GetTimelineRequest& request);

}  // namespace ranktap::query
