#include "absl/strings/str_join.h"
#include "cli/commands/list.h"
#include "cli/rpc/archives.h"
#include "cli/rpc/save.h"
#include "core/os/status.h"
#include "server/export/formats.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Export(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Destination destination,
                   Destination::Of(invocation.Get("output", "-"), invocation.Get("format"),
                                   invocation.Get("table")));
  std::vector<v1::Job> jobs;
  ASSIGN_OR_RETURN(const Client client, ReachJobs(invocation.settings, {invocation.job()}, jobs));
  RETURN_IF_ERROR(destination.Save(client, jobs[0].id()));
  return 0;
}

}  // namespace

Command ExportCommand() {
  static const auto& formats =
      *new std::string(absl::StrJoin(exporting::FormatNames(), ", ") +
                       "; by default the one that the file's extension names, or else json");
  return {"export",
          "[JOB]",
          "Write out a job, running or ended, for other programs or people",
          "ranktap export last -o job.html",
          {{"format", "FORMAT", formats.c_str()},
           {"table", "NAME",
            "For csv, any table of the JSON, by default calls; for folded, regions or samples"},
           {"output", "FILE", "Write to this file instead of stdout", 'o'}},
          Export};
}

}  // namespace ranktap::cli
