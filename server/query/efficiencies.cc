#include <map>

#include "core/os/status.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/job_facts.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/totals/reader.h"

namespace ranktap::query {

absl::StatusOr<std::vector<v1::ListEfficienciesResponse::Region>> EfficienciesOf(
    store::Store& store, const v1::Job& job, uint64_t epoch) {
  diagnose::NodeSizes sizes;
  std::map<uint64_t, diagnose::Loads> loads;
  const auto add = [&](const v1::Block& block) {
    const v1::Block::Loads& some = block.loads();
    for (int node = 0; node < some.nodes_size(); ++node)
      sizes[some.nodes(node)] += some.node_sizes(node);
    for (int region = 0; region < some.regions_size(); ++region) {
      diagnose::Loads& load = loads[some.regions(region)];
      load.AddGreatest(some.most_useful_ns(region), some.longest_ns(region));
      for (int node = 0; node < some.nodes_size(); ++node)
        load.AddSum(some.nodes(node), some.useful_ns(node * some.regions_size() + region));
    }
  };
  ASSIGN_OR_RETURN(const totals::Extent extent,
                   totals::ForEachBlock(store, job, {}, store::BlockPart::kLoads, add));
  std::vector<v1::ListEfficienciesResponse::Region> regions;
  if (extent.ages.Differ(job)) return regions;
  ASSIGN_OR_RETURN(const store::Paths paths, store::PathsOf(store, job.id()));
  for (const auto& [id, load] : loads) {
    if (store::EpochOf(paths, id) != epoch) continue;
    v1::ListEfficienciesResponse::Region& region = regions.emplace_back();
    region.set_id(id);
    region.set_path(diagnose::RegionPath(paths, id));
    *region.mutable_efficiency() = load.Efficiency(sizes);
    if (id == RootId())
      diagnose::AddHybridEfficiencies(extent.vitals, *region.mutable_efficiency());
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
  using Regions = std::vector<v1::ListEfficienciesResponse::Region>;
  return OpenLists<Regions>::Answer(
      job.id(), request, [&] { return EfficienciesOf(store, job, request.epoch()); },
      [&](const Regions& regions) {
        return PageOf(regions, size, request.page_token(),
                      &v1::ListEfficienciesResponse::add_regions);
      });
}

}  // namespace ranktap::query
