#include "cli/report/scaling.h"

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "cli/commands/list.h"
#include "cli/rpc/archives.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "server/export/records.h"

namespace ranktap::cli {
namespace {

using exporting::Cell;

exporting::Fields<v1::Scaling::Size> SizeFields() {
  return {RANKTAP_FIELD("ranks", it.ranks()),      RANKTAP_FIELD("seconds", it.time_ns() / 1e9),
          RANKTAP_FIELD("speedup", it.speed_up()), RANKTAP_FIELD("efficiency", it.efficiency()),
          RANKTAP_FIELD("nodes", it.nodes()),      RANKTAP_FIELD("runs", it.runs()),
          RANKTAP_FIELD("job", it.job())};
}

std::string AsJson(const v1::Scaling& scaling) {
  exporting::Record list = exporting::Record::array();
  for (const v1::Scaling::Size& size : scaling.sizes())
    list.push_back(exporting::RecordOf(SizeFields(), size));
  return list.dump(2) + "\n";
}

std::string AsCsv(const v1::Scaling& scaling) {
  const auto line = [](auto write) { return absl::StrJoin(SizeFields(), ",", write) + "\n"; };
  std::string all = line([](std::string* text, const auto& field) { *text += field.name; });
  for (const v1::Scaling::Size& size : scaling.sizes())
    all += line([&](std::string* text, const auto& field) { field.of(size).AppendCsv(*text); });
  return all;
}

absl::StatusOr<int> Scaling(const Invocation& invocation) {
  const std::vector<std::string>& names = invocation.operands;
  if (names.empty() && invocation.Get("filter").empty())
    return absl::InvalidArgumentError(
        "name the runs, or choose them with --filter; `ranktap jobs` lists them");
  if (invocation.Has("json") && invocation.Has("csv"))
    return absl::InvalidArgumentError("give --json or --csv, but not both");
  if (invocation.Has("filter") && std::ranges::any_of(names, IsArchive))
    return absl::InvalidArgumentError(
        "--filter does not go with archives; `ranktap import` them first");
  std::vector<v1::Job> jobs;
  ASSIGN_OR_RETURN(const Client client, ReachJobs(invocation.settings, names, jobs));
  v1::GetScalingRequest request;
  for (const v1::Job& job : jobs) request.add_jobs(job.id());
  request.set_filter(ValidUtf8(invocation.Get("filter")));
  request.set_is_weak(invocation.Has("weak"));
  const absl::StatusOr<v1::Scaling> scaling = client.GetScaling(request);
  if (!scaling.ok())
    return absl::Status(scaling.status().code(),
                        absl::StripPrefix(scaling.status().message(), "jobs: "));
  if (!invocation.Has("json") && !invocation.Has("csv")) {
    RETURN_IF_ERROR(Print(RenderScaling(*scaling)));
    return 0;
  }
  for (const std::string& warning : scaling->warnings()) Say(warning);
  RETURN_IF_ERROR(Print(invocation.Has("json") ? AsJson(*scaling) : AsCsv(*scaling)));
  return 0;
}

}  // namespace

Command ScalingCommand() {
  return {"scaling",
          "[JOB]*",
          "Show the speed-up and efficiency of runs on different numbers of ranks",
          "ranktap scaling --filter 'melt mesh=fine'",
          {{"filter", "TEXT", "Take all the jobs that meet these conditions too"},
           {"weak", "", "The work grew with the ranks; without this, all runs did the same work"},
           {"json", "", "Print a JSON list, by rising ranks"},
           {"csv", "", "Print the same as CSV"}},
          Scaling};
}

}  // namespace ranktap::cli
