#include "cli/report/report.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "cli/commands/inspect.h"
#include "cli/commands/list.h"
#include "cli/rpc/archives.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "core/text/units.h"
#include "core/wire/json.h"
#include "core/wire/rank_list.h"

namespace ranktap::cli {
namespace {

absl::Status ShapeRegions(const Invocation& invocation, RegionView& view) {
  view.is_flat = invocation.Has("flat");
  if (const auto fault = view.SetColumns(invocation.Get("columns")))
    return absl::InvalidArgumentError("--columns: " + *fault);
  const std::string depth = invocation.Get("depth", absl::StrCat(view.depth));
  if (!absl::SimpleAtoi(depth, &view.depth) || view.depth < 1)
    return absl::InvalidArgumentError(
        absl::StrCat("--depth: \"", depth, "\" is not a number of levels; try 2"));
  const absl::StatusOr<absl::Duration> threshold = ParseDuration(invocation.Get("threshold", "0"));
  if (!threshold.ok())
    return absl::InvalidArgumentError(absl::StrCat("--threshold: ", threshold.status().message()));
  view.threshold_ns = absl::ToDoubleNanoseconds(*threshold);
  return absl::OkStatus();
}

absl::StatusOr<ReportOptions> OptionsOf(const Invocation& invocation) {
  ReportOptions options;
  ASSIGN_OR_RETURN(options.top, TopAsked(invocation));
  const std::string sort(
      absl::StripAsciiWhitespace(absl::AsciiStrToLower(invocation.Get("sort", "time"))));
  if (sort == "bytes") options.order = Order::Bytes();
  if (sort == "calls") options.order = {{kCalls}};
  if (options.regions.SetOrder(sort == "bytes" ? "own_sent_bytes" : sort))
    return absl::InvalidArgumentError(absl::StrCat(
        "--sort: \"", sort, "\" is not time, calls, bytes, name or a column of regions"));
  RETURN_IF_ERROR(ShapeRegions(invocation, options.regions));
  return options;
}

// `wanted` is an epoch's path, or the end of just one.
absl::StatusOr<uint64_t> FindEpoch(const Client& client, const std::string& job,
                                   const std::string& wanted) {
  v1::ListRowsRequest request;
  request.set_job(job);
  request.add_kinds(v1::KIND_EPOCH);
  ASSIGN_OR_RETURN(const v1::ListRowsResponse response, client.ListRows(request));
  const Rows epochs(response, 0);
  std::map<std::string, uint64_t> all;
  std::map<std::string, uint64_t> matches;
  for (const auto& [id, epoch] : epochs.paths()) {
    std::string path = epoch.name;
    for (auto up = epochs.paths().find(epoch.parent); up != epochs.paths().end();
         up = epochs.paths().find(up->second.parent))
      path = absl::StrCat(up->second.name, "/", path);
    if (path == wanted) return id;
    all[path] = id;
    if (path.ends_with("/" + wanted)) matches[path] = id;
  }
  if (matches.size() == 1) return matches.begin()->second;
  const std::string known =
      absl::StrJoin(matches.empty() ? all : matches, ", ",
                    [](std::string* text, const auto& entry) { *text += entry.first; });
  return absl::InvalidArgumentError(
      absl::StrCat("--epoch: \"", wanted, "\" ",
                   all.empty() ? "is unknown: the job has no epochs" : "is not one of: ", known));
}

// The variable is meant for the user's own job, and this may be another; so only the flag must
// match.
absl::StatusOr<v1::Pulse> PulseOf(const Client& client, const v1::Job& job,
                                  const Invocation& invocation) {
  v1::GetPulseRequest request;
  request.set_job(job.id());
  request.set_max_steps(kColumns);
  request.set_site(ValidUtf8(invocation.settings.pulse));
  absl::StatusOr<v1::Pulse> pulse = client.GetPulse(request);
  if (!absl::IsInvalidArgument(pulse.status())) return pulse;
  if (invocation.variables.contains("RANKTAP_PULSE"))
    return absl::InvalidArgumentError(
        absl::StrCat("--pulse", absl::StripPrefix(pulse.status().message(), "site")));
  request.clear_site();
  return client.GetPulse(request);
}

absl::StatusOr<ReportData> Gather(const Invocation& invocation, size_t top) {
  ReportData data{.selection = invocation.Get("ranks"), .epoch = invocation.Get("epoch")};
  ASSIGN_OR_RETURN(const RankList ranks, RanksAsked(invocation));
  std::vector<v1::Job> jobs;
  ASSIGN_OR_RETURN(const Client client, ReachJobs(invocation.settings, {invocation.job()}, jobs));
  data.job = jobs[0];
  ASSIGN_OR_RETURN(data.ranks, client.ListRanks(data.job.id()));
  std::erase_if(data.ranks, [&](const v1::Rank& rank) { return !Includes(ranks, rank.rank()); });
  if (data.ranks.empty() && !ranks.empty()) {
    return absl::InvalidArgumentError(absl::StrCat("--ranks: no rank among ", data.selection,
                                                   " was measured; the job has 0-",
                                                   data.job.ranks() - 1));
  }

  ASSIGN_OR_RETURN(data.events, client.ListEvents(data.job.id()));
  ASSIGN_OR_RETURN(const uint64_t epoch,
                   data.epoch.empty() ? 0 : FindEpoch(client, data.job.id(), data.epoch));
  ASSIGN_OR_RETURN(data.findings, client.ListFindings(data.job.id()));
  ASSIGN_OR_RETURN(const v1::ListEfficienciesResponse efficiencies,
                   client.ListEfficiencies(data.job.id(), epoch));
  data.efficiencies = efficiencies.regions();
  v1::ListRowsRequest rows;
  rows.set_job(data.job.id());
  rows.set_epoch(epoch);
  if (invocation.Has("flat")) rows.add_kinds(v1::KIND_NAME);
  *rows.mutable_ranks() = ranks;
  for (v1::Kind kind :
       {v1::KIND_REGION, v1::KIND_FUNCTION, v1::KIND_SITE, v1::KIND_SIZES, v1::KIND_DURATIONS,
        v1::KIND_COMMUNICATOR, v1::KIND_EPOCH, v1::KIND_PROFILER, v1::KIND_VALUE})
    rows.add_kinds(kind);
  // An older collector refuses kinds that it does not know, and gives its jobs no layout.
  if (data.job.context().contains("threads_per_rank")) {
    for (v1::Kind kind : {v1::KIND_FILE, v1::KIND_THREAD, v1::KIND_IDLE_THREADS})
      rows.add_kinds(kind);
  }
  ASSIGN_OR_RETURN(data.listed, client.ListRows(rows));
  data.rows = Rows(data.listed, epoch);

  v1::GetTrafficRequest traffic;
  traffic.set_job(data.job.id());
  traffic.set_epoch(epoch);
  traffic.set_max_pairs(static_cast<int>(top));
  *traffic.mutable_ranks() = ranks;
  ASSIGN_OR_RETURN(data.traffic, client.GetTraffic(traffic));
  if (epoch != 0) return data;

  ASSIGN_OR_RETURN(data.pulse, PulseOf(client, data.job, invocation));
  ASSIGN_OR_RETURN(data.stacks, KeptTree(client, data.job, v1::Inspection::STACKS, ranks));
  ASSIGN_OR_RETURN(data.sample, KeptTree(client, data.job, v1::Inspection::SAMPLE, ranks));
  ASSIGN_OR_RETURN(data.callers, KeptTree(client, data.job, v1::Inspection::CALLERS, ranks));
  return data;
}

std::string JsonListOf(const auto& messages) {
  return absl::StrCat(
      "[",
      absl::StrJoin(messages, ",\n",
                    [](std::string* text, const auto& each) { *text += JsonOf(each); }),
      "]");
}

std::string ReportAsJson(const ReportData& data) {
  const auto or_null = [](const auto& tree) { return tree ? JsonOf(*tree) : "null"; };
  return absl::StrCat(
      "{\"job\":", JsonOf(data.job), ",\n\"findings\":", JsonListOf(data.findings),
      ",\n\"ranks\":", JsonListOf(data.ranks), ",\n\"events\":", JsonListOf(data.events),
      ",\n\"efficiencies\":", JsonListOf(data.efficiencies),
      ",\n\"rows\":", JsonListOf(data.listed.rows()), ",\n\"traffic\":", JsonOf(data.traffic),
      ",\n\"pulse\":", JsonOf(data.pulse), ",\n\"stacks\":", or_null(data.stacks),
      ",\n\"sample\":", or_null(data.sample), ",\n\"callers\":", or_null(data.callers), "}\n");
}

absl::StatusOr<int> Report(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const ReportOptions options, OptionsOf(invocation));
  ASSIGN_OR_RETURN(const ReportData data, Gather(invocation, options.top));
  // Every option is about the whole report.
  if (invocation.options.empty() && !invocation.variables.contains("RANKTAP_PULSE") &&
      isatty(STDOUT_FILENO) != 0) {
    RETURN_IF_ERROR(Print(RenderSummary(data, ShellLine({invocation.job()}))));
    return 0;
  }
  RETURN_IF_ERROR(Print(invocation.Has("json") ? ReportAsJson(data) : RenderReport(data, options)));
  return 0;
}

}  // namespace

Command ReportCommand() {
  return {"report",
          "[JOB]",
          "Print a job's profile, running or ended",
          "ranktap report last --ranks 0-3 --sort bytes",
          {{"full", "", "All its sections. Without any option, a terminal gets only one screen"},
           kRanksOption,
           kTopOption,
           {"sort", "KEY",
            "Order regions, functions and sites by time, calls or bytes; or regions by name or by "
            "any column"},
           {"epoch", "PATH", "Only what happened in this epoch, such as spin-up/ocean"},
           {"flat", "", "One row for each name of a region, instead of the tree"},
           {"columns", "LIST",
            "The columns of regions, such as calls,time.max,shortest_call,call_deviation"},
           {"depth", "N", "Regions down to this level only"},
           {"threshold", "TIME", "Fold regions with less mean time into one row"},
           {"json", "", "Print the API's answers that the report is made of, as one JSON object"}},
          Report};
}

}  // namespace ranktap::cli
