#include <map>

#include "core/status.h"
#include "server/diagnose/crash.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/history.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::query {

absl::StatusOr<std::vector<v1::Finding>> FindingsOf(store::Store& store, const v1::Job& job) {
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<std::vector<v1::Finding>> {
    v1::Diagnosis diagnosis = tables.GetDiagnosis(job.id());
    const bool names_a_node =
        std::ranges::any_of(diagnosis.findings(), [](const v1::Finding& finding) {
          return finding.kind() == v1::Finding::CRASH && finding.end_ns() == 0;
        });
    // Nothing arrives to have this one stored.
    if (job.state() == v1::Job::LOST && !names_a_node)
      *diagnosis.add_findings() = diagnose::FindingOfLoss(job);
    return diagnose::Ranked(diagnosis);
  });
}

absl::StatusOr<v1::ListFindingsResponse> ListFindings(store::Store& store,
                                                      const v1::ListFindingsRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 50, 50));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  ASSIGN_OR_RETURN(std::vector<v1::Finding> findings, FindingsOf(store, job));
  return PageOf(std::move(findings), size, request.page_token(),
                &v1::ListFindingsResponse::add_findings);
}

absl::StatusOr<std::vector<v1::ListEfficienciesResponse::Region>> EfficienciesOf(
    store::Store& store, const v1::Job& job, uint64_t epoch) {
  store::Paths paths;
  diagnose::NodeSizes sizes;
  std::map<uint64_t, diagnose::Loads> loads;
  RETURN_IF_ERROR(store::ForEachProfile(
      store, job.id(), paths, std::array{v1::KIND_REGION},
      [&](const v1::Rank& rank, const Profile& profile) {
        ++sizes[rank.node()];
        const Profile regions = diagnose::InclusiveRegions(profile, paths, epoch);
        for (const auto& [key, figures] : regions.rows())
          loads[key.path].Add(rank.node(), static_cast<double>(diagnose::UsefulTime(figures)),
                              figures.Number(kTime));
        return absl::OkStatus();
      }));
  std::vector<v1::ListEfficienciesResponse::Region> regions;
  for (const auto& [id, load] : loads) {
    v1::ListEfficienciesResponse::Region& region = regions.emplace_back();
    region.set_id(id);
    region.set_path(diagnose::RegionPath(paths, id));
    *region.mutable_efficiency() = load.Efficiency(sizes);
  }
  std::ranges::stable_sort(regions, std::greater(),
                           [](const auto& region) { return region.efficiency().imbalance_ns(); });
  return regions;
}

absl::StatusOr<v1::ListEfficienciesResponse> ListEfficiencies(
    store::Store& store, const v1::ListEfficienciesRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 1000, 1000));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  RETURN_IF_ERROR(CheckEpoch(store, job, request.epoch()));
  ASSIGN_OR_RETURN(auto regions, EfficienciesOf(store, job, request.epoch()));
  return PageOf(std::move(regions), size, request.page_token(),
                &v1::ListEfficienciesResponse::add_regions);
}

}  // namespace ranktap::query
