#include <algorithm>

#include "core/codec.h"
#include "core/status.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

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

  // Reads the coarsest level whose steps are fine enough, and merges `stride` of them into each.
  int64_t stride = std::max<int64_t>(CeilingOf(job.periods(), max_steps), 1);
  int64_t periods_per_step = 1;
  int level = 0;
  for (; level + 1 < store::kLevels && (stride >= store::kStepsPerCoarserStep ||
                                        job.periods() > periods_per_step * store::kStepsKept);
       ++level) {
    stride = CeilingOf(stride, store::kStepsPerCoarserStep);
    periods_per_step *= store::kStepsPerCoarserStep;
  }
  std::map<int64_t, Profile> steps;
  RETURN_IF_ERROR(store.Transact([&](store::Tables& tables) {
    tables.ForEachWindow(job.id(), level, [&](int64_t step, const v1::Window& window) {
      steps[step / stride].Merge(DecodeProfile(window.vitals()));
    });
    return absl::OkStatus();
  }));

  v1::Timeline timeline;
  timeline.set_step_ns(job.period_ns() * periods_per_step * stride);
  timeline.set_step_count(CeilingOf(job.periods(), periods_per_step * stride));
  timeline.set_ranks_per_band(static_cast<int>(CeilingOf(job.ranks(), max_bands)));
  const auto bands = static_cast<int>(CeilingOf(job.ranks(), timeline.ranks_per_band()));
  for (const auto& [index, vitals] : steps) {
    v1::Timeline::Step step = StepOf(index, vitals, timeline.ranks_per_band(), bands);
    if (index < timeline.step_count() && step.ranks() > 0) *timeline.add_steps() = std::move(step);
  }
  return timeline;
}

}  // namespace ranktap::query
