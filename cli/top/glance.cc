#include "cli/top/glance.h"

#include <algorithm>

#include "core/status.h"

namespace ranktap::cli::top {

absl::StatusOr<Glance> Glance::At(const Client& client, const std::string& job, int bands) {
  constexpr int kRecentPeriods = 4;
  Glance glance;
  ASSIGN_OR_RETURN(glance.job, client.GetJob(job));
  const std::string& id = glance.job.id();
  ASSIGN_OR_RETURN(glance.findings, client.ListFindings(id));
  ASSIGN_OR_RETURN(glance.scene, client.GetScene(id));

  v1::GetTimelineRequest strip;
  strip.set_job(id);
  strip.set_metric("mpi_time_ns");
  strip.set_max_bands(bands);
  strip.set_max_steps(1);
  if (glance.job.state() == v1::Job::RUNNING) {
    strip.mutable_range()->set_begin_ns(
        std::max<int64_t>(glance.job.periods() - kRecentPeriods, 0) * glance.job.period_ns());
  }
  ASSIGN_OR_RETURN(glance.strip, client.GetTimeline(strip));

  v1::ListRowsRequest rows;
  rows.set_job(id);
  rows.add_kinds(v1::KIND_REGION);
  rows.add_kinds(v1::KIND_FUNCTION);
  ASSIGN_OR_RETURN(glance.rows, client.ListRows(rows));
  return glance;
}

}  // namespace ranktap::cli::top
