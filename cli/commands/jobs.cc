#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/report/words.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/observed.h"
#include "server/export/records.h"

namespace ranktap::cli {
namespace {

std::string AsJson(const std::vector<v1::Job>& jobs) {
  exporting::Record list = exporting::Record::array();
  for (const v1::Job& job : jobs) list.push_back(exporting::JobRecord(job));
  return list.dump(2) + "\n";
}

std::string AsTable(const std::vector<v1::Job>& jobs, bool is_filtered) {
  if (jobs.empty() && is_filtered) return "No job meets that filter.\n";
  if (jobs.empty()) return "No jobs yet. Start one with: ranktap run -- mpirun -n 4 ./app\n";
  TextTable table({"id", "name", "state", ">ranks", "started", ">time", ">in MPI"});
  for (const v1::Job& job : jobs) {
    const Spreads totals = Decode(job.totals(), ReportedRanks(job));
    table.Add({job.id(), job.name(), StateOf(job), FormatCount(job.ranks()),
               LocalTime(job.start_time()), FormatTime(job.duration_ns()),
               MpiShareOf(totals.Totals(), job.observed_ranks() > 0)});
  }
  return table.Render();
}

absl::StatusOr<int> Jobs(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Client client, ReachCollector(invocation.settings));
  ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, client.ListJobs("", invocation.Get("filter")));
  RETURN_IF_ERROR(
      Print(invocation.Has("json") ? AsJson(jobs) : AsTable(jobs, invocation.Has("filter"))));
  return 0;
}

}  // namespace

Command JobsCommand() {
  return {"jobs",
          "",
          "List the jobs, newest first",
          "ranktap jobs --json",
          {{"filter", "TEXT",
            "Only jobs that meet all these conditions, such as 'melt state=finished ranks>=64'"},
           {"json", "", "Print a JSON list"}},
          Jobs};
}

}  // namespace ranktap::cli
