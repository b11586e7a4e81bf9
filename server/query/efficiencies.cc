#include <map>

#include "core/os/status.h"
#include "core/wire/codec.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/job_facts.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::query {

absl::StatusOr<std::vector<v1::ListEfficienciesResponse::Region>> EfficienciesOf(
    store::Store& store, const v1::Job& job, uint64_t epoch) {
  store::Paths paths;
  diagnose::NodeSizes sizes;
  diagnose::Ages ages;
  Figures vitals;
  std::map<uint64_t, diagnose::Loads> loads;
  RETURN_IF_ERROR(store::ForEachProfile(
      store, job.id(), paths, std::array{v1::KIND_REGION},
      [&](const v1::Rank& rank, const Profile& profile) {
        ++sizes[rank.node()];
        ages.Add(rank);
        vitals.Merge(diagnose::LessSuspensions(Decode(rank.totals())));
        const Profile regions = diagnose::InclusiveRegions(rank, profile, paths, epoch);
        for (const auto& [key, figures] : regions.rows())
          loads[key.path].Add(rank.node(), static_cast<double>(diagnose::UsefulTime(figures)),
                              figures.Number(kTime));
        return absl::OkStatus();
      }));
  std::vector<v1::ListEfficienciesResponse::Region> regions;
  if (ages.Differ(job)) return regions;
  for (const auto& [id, load] : loads) {
    v1::ListEfficienciesResponse::Region& region = regions.emplace_back();
    region.set_id(id);
    region.set_path(diagnose::RegionPath(paths, id));
    *region.mutable_efficiency() = load.Efficiency(sizes);
    if (id == RootId()) diagnose::AddHybridEfficiencies(vitals, *region.mutable_efficiency());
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
