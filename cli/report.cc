#include "cli/report/report.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/terminal.h"
#include "core/rank_list.h"
#include "core/status.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<ReportOptions> OptionsOf(const Invocation& invocation) {
  ReportOptions options;
  const std::string top = invocation.Get("top", absl::StrCat(options.top));
  if (top == "all") {
    options.top = INT32_MAX;
  } else if (!absl::SimpleAtoi(top, &options.top) || options.top == 0 || options.top > INT32_MAX) {
    return absl::InvalidArgumentError(
        absl::StrCat("--top: \"", top, "\" is not a number of rows; try 20, or all"));
  }
  const std::map<std::string, Order> orders = {
      {"time", {}}, {"calls", {{kCalls}}}, {"bytes", Order::Bytes()}};
  const std::string sort = invocation.Get("sort", "time");
  const auto order = orders.find(absl::AsciiStrToLower(absl::StripAsciiWhitespace(sort)));
  if (order == orders.end())
    return absl::InvalidArgumentError(
        absl::StrCat("--sort: \"", sort, "\" is not time, calls or bytes"));
  options.order = order->second;
  return options;
}

absl::StatusOr<ReportData> Gather(const Invocation& invocation, size_t top) {
  ReportData data{.selection = invocation.Get("ranks")};
  const absl::StatusOr<RankList> ranks =
      invocation.Has("ranks") ? ParseRankList(data.selection) : RankList();
  if (!ranks.ok())
    return absl::InvalidArgumentError(absl::StrCat("--ranks: ", ranks.status().message()));
  ASSIGN_OR_RETURN(const Client client, ReachCollector(invocation.settings));
  ASSIGN_OR_RETURN(data.job, client.RefreshJob(invocation.job()));
  ASSIGN_OR_RETURN(data.ranks, client.ListRanks(data.job.id()));
  std::erase_if(data.ranks, [&](const v1::Rank& rank) { return !Includes(*ranks, rank.rank()); });
  if (data.ranks.empty() && !ranks->empty()) {
    return absl::InvalidArgumentError(absl::StrCat("--ranks: none of ", data.selection,
                                                   " was measured; the job has 0-",
                                                   data.job.ranks() - 1));
  }

  v1::ListRowsRequest rows;
  rows.set_job(data.job.id());
  *rows.mutable_ranks() = *ranks;
  for (v1::Kind kind : {v1::KIND_REGION, v1::KIND_FUNCTION, v1::KIND_SITE, v1::KIND_SIZES,
                        v1::KIND_DURATIONS, v1::KIND_COMMUNICATOR})
    rows.add_kinds(kind);
  ASSIGN_OR_RETURN(const v1::ListRowsResponse all_rows, client.ListRows(rows));
  data.rows = Rows(all_rows);

  v1::GetTrafficRequest traffic;
  traffic.set_job(data.job.id());
  traffic.set_max_pairs(static_cast<int>(top));
  *traffic.mutable_ranks() = *ranks;
  ASSIGN_OR_RETURN(data.traffic, client.GetTraffic(traffic));
  return data;
}

absl::StatusOr<int> Report(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const ReportOptions options, OptionsOf(invocation));
  ASSIGN_OR_RETURN(const ReportData data, Gather(invocation, options.top));
  RETURN_IF_ERROR(Print(RenderReport(data, options)));
  return 0;
}

}  // namespace

Command ReportCommand() {
  return {"report",
          "[JOB]",
          "Print a job's profile, running or ended",
          "ranktap report last --ranks 0-3 --sort bytes",
          {{"ranks", "LIST", "Only these ranks, such as 0-3,8"},
           {"top", "N", "The rows of each table: a number, or all; by default 10"},
           {"sort", "KEY", "Order regions, functions and sites by time, calls or bytes"}},
          Report};
}

}  // namespace ranktap::cli
