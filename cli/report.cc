#include "cli/report/report.h"

#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/terminal.h"
#include "core/status.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Report(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Client client, ReachCollector(invocation.settings));
  ReportData data;
  ASSIGN_OR_RETURN(data.job, client.RefreshJob(invocation.job()));
  ASSIGN_OR_RETURN(data.ranks, client.ListRanks(data.job.id()));
  v1::ListRowsRequest request;
  request.set_job(data.job.id());
  for (v1::Kind kind : {v1::KIND_REGION, v1::KIND_FUNCTION}) request.add_kinds(kind);
  ASSIGN_OR_RETURN(const v1::ListRowsResponse rows, client.ListRows(request));
  data.rows = Rows(rows);
  RETURN_IF_ERROR(Print(RenderReport(data, {})));
  return 0;
}

}  // namespace

Command ReportCommand() {
  return {"report", "[JOB]", "Print a job's profile, running or ended", "ranktap report last",
          {},       Report};
}

}  // namespace ranktap::cli
