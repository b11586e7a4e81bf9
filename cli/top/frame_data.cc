#include "cli/top/frame_data.h"

#include <algorithm>

#include "core/os/status.h"
#include "core/wire/codec.h"

namespace ranktap::cli::top {

absl::StatusOr<FrameData> FrameData::At(const Client& client, const std::string& job, int bands) {
  constexpr int kRecentPeriods = 4;
  FrameData shown;
  ASSIGN_OR_RETURN(shown.job, client.GetJob(job));
  const std::string& id = shown.job.id();
  ASSIGN_OR_RETURN(shown.findings, client.ListFindings(id));
  ASSIGN_OR_RETURN(shown.scene, client.GetScene(id));
  if (shown.job.gpus() > 0) {
    ASSIGN_OR_RETURN(const std::vector<v1::Rank> ranks, client.ListRanks(id));
    shown.gpus = JobGpus::Of(ranks);
  }

  v1::GetTimelineRequest strip;
  strip.set_job(id);
  strip.set_metric("mpi_time_ns");
  strip.set_max_bands(bands);
  strip.set_max_steps(1);
  if (shown.job.state() == v1::Job::RUNNING) {
    strip.mutable_range()->set_begin_ns(std::max<int64_t>(shown.job.periods() - kRecentPeriods, 0) *
                                        shown.job.period_ns());
  }
  ASSIGN_OR_RETURN(shown.strip, client.GetTimeline(strip));

  v1::ListRowsRequest rows;
  rows.set_job(id);
  rows.add_kinds(v1::KIND_REGION);
  rows.add_kinds(v1::KIND_FUNCTION);
  ASSIGN_OR_RETURN(shown.rows, client.ListRows(rows));
  if (shown.job.observed_ranks() == 0) return shown;

  v1::GetCallTreeRequest callers;
  callers.set_job(id);
  callers.set_inspection(kWholeRunCallers);
  shown.callers = client.GetCallTree(callers).value_or(v1::CallTree());
  return shown;
}

}  // namespace ranktap::cli::top
