// The answers of ranktap.v1.Query that need only the store. query.proto gives their contracts.
// server/rpc serves them to clients, and some exports call them directly.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ranktap/v1/query.pb.h"
#include "server/store/store.h"

namespace ranktap::query {

// `name` is whatever a user may call a job by, and errors call it `field`.
absl::StatusOr<v1::Job> GetJob(store::Store& store, const std::string& name,
                               const char* field = "job");
// The same, even if it is damaged.
absl::StatusOr<v1::Job> FindJob(store::Store& store, const std::string& name,
                                const char* field = "job");

absl::StatusOr<v1::Job> LabelJob(store::Store& store, const v1::LabelJobRequest& request);
absl::StatusOr<v1::Job> DeleteJob(store::Store& store, const v1::DeleteJobRequest& request);
absl::StatusOr<v1::Comparison> CompareJobs(store::Store& store,
                                           const v1::CompareJobsRequest& request);
absl::StatusOr<v1::Scaling> GetScaling(store::Store& store, const v1::GetScalingRequest& request);
absl::StatusOr<v1::Series> GetSeries(store::Store& store, const v1::GetSeriesRequest& request);

absl::StatusOr<v1::ListJobsResponse> ListJobs(store::Store& store,
                                              const v1::ListJobsRequest& request);
absl::StatusOr<v1::ListRanksResponse> ListRanks(store::Store& store,
                                                const v1::ListRanksRequest& request);
absl::StatusOr<v1::ListNoticesResponse> ListNotices(store::Store& store,
                                                    const v1::ListNoticesRequest& request);
absl::StatusOr<v1::ListRowsResponse> ListRows(store::Store& store,
                                              const v1::ListRowsRequest& request);
absl::StatusOr<v1::ListEventsResponse> ListEvents(store::Store& store,
                                                  const v1::ListEventsRequest& request);
absl::StatusOr<v1::ListFindingsResponse> ListFindings(store::Store& store,
                                                      const v1::ListFindingsRequest& request);
absl::StatusOr<v1::ListEfficienciesResponse> ListEfficiencies(
    store::Store& store, const v1::ListEfficienciesRequest& request);
absl::StatusOr<v1::Traffic> GetTraffic(store::Store& store, const v1::GetTrafficRequest& request);
absl::StatusOr<v1::Matrix> GetMatrix(store::Store& store, const v1::GetMatrixRequest& request);
absl::StatusOr<v1::Scene> GetScene(store::Store& store, const v1::GetSceneRequest& request);
absl::StatusOr<v1::Timeline> GetTimeline(store::Store& store,
                                         const v1::GetTimelineRequest& request);

absl::StatusOr<v1::Pulse> GetPulse(store::Store& store, const v1::GetPulseRequest& request);
absl::StatusOr<v1::ListInspectionsResponse> ListInspections(
    store::Store& store, const v1::ListInspectionsRequest& request);
absl::StatusOr<v1::CallTree> GetCallTree(store::Store& store,
                                         const v1::GetCallTreeRequest& request);

// One look of WatchJob. A lost job counts as ended once it is given up.
struct News {
  v1::WatchJobResponse response;
  bool is_behind = false;  // There is more already.
  bool is_last = false;
};
absl::StatusOr<News> NewsOf(store::Store& store, const v1::WatchJobRequest& request,
                            bool is_given_up);

// Those that were kept of its hangs, by finding.
absl::StatusOr<std::map<int, v1::Scene>> ScenesOf(store::Store& store, const v1::Job& job);

// All pages of two of them, as one.
absl::StatusOr<std::vector<v1::Finding>> FindingsOf(store::Store& store, const v1::Job& job);
absl::StatusOr<std::vector<v1::ListEfficienciesResponse::Region>> EfficienciesOf(
    store::Store& store, const v1::Job& job, uint64_t epoch);

}  // namespace ranktap::query
