#include <algorithm>

#include "core/codec.h"
#include "core/status.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/history.h"

namespace ranktap::query {
namespace {

int64_t CeilingOf(int64_t total, int64_t each) { return (total + each - 1) / each; }

float ShareOf(Metric part, const Figures& figures) {
  if (figures[kTime] == 0) return 0;
  return std::min(1.0F, static_cast<float>(figures[part]) / static_cast<float>(figures[kTime]));
}

v1::Timeline::Step StepOf(int64_t index, const Profile& vitals, int ranks_per_band, int bands) {
  v1::Timeline::Step step;
  step.set_index(index);
  step.set_min_mpi_share(1);
  step.mutable_band_mpi_share()->Resize(bands, -1);
  Figures sum;
  for (const auto& [key, figures] : vitals.rows()) {
    const auto band = static_cast<int>(key.index / ranks_per_band);
    if (figures[kTime] == 0 || band >= bands) continue;
    const float share = ShareOf(kMpiTime, figures);
    sum.Merge(figures);
    step.set_ranks(step.ranks() + 1);
    step.set_min_mpi_share(std::min(step.min_mpi_share(), share));
    step.set_max_mpi_share(std::max(step.max_mpi_share(), share));
    step.set_band_mpi_share(band, std::max(step.band_mpi_share(band), share));
  }
  step.set_time_ns(static_cast<int64_t>(sum[kTime]));
  step.set_mpi_share(ShareOf(kMpiTime, sum));
  step.set_io_share(ShareOf(kIoTime, sum));
  return step;
}

}  // namespace

absl::StatusOr<v1::Timeline> GetTimeline(store::Store& store,
                                         const v1::GetTimelineRequest& request) {
  ASSIGN_OR_RETURN(const int max_steps, SizeAsked("max_steps", request.max_steps(), 512, 1024));
  ASSIGN_OR_RETURN(const int max_bands, SizeAsked("max_bands", request.max_bands(), 64, 256));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));

  RETURN_IF_ERROR(CheckRange("range", request.range()));
  const store::Grid grid = store::Grid::Of(job, max_steps, request.range());
  v1::Timeline timeline;
  timeline.set_step_ns(job.period_ns() * grid.periods);
  timeline.set_step_count(grid.end);
  timeline.set_ranks_per_band(static_cast<int>(CeilingOf(job.ranks(), max_bands)));
  const auto bands = static_cast<int>(CeilingOf(job.ranks(), timeline.ranks_per_band()));
  RETURN_IF_ERROR(store::ForEachStep(
      store, job, grid, store::Vitals::kByRank, [&](int64_t index, const Window& window) {
        v1::Timeline::Step step = StepOf(index, window.vitals, timeline.ranks_per_band(), bands);
        if (step.ranks() > 0) *timeline.add_steps() = std::move(step);
        return absl::OkStatus();
      }));
  return timeline;
}

}  // namespace ranktap::query
