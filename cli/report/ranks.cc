#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/report/sections.h"
#include "cli/report/words.h"
#include "core/text/text.h"
#include "core/wire/observed.h"

namespace ranktap::cli {
namespace {

double PartInMpi(const v1::Rank& rank) {
  const Figures totals = Decode(rank.totals());
  return static_cast<double>(totals[kMpiTime]) /
         static_cast<double>(std::max<uint64_t>(totals[kTime], 1));
}

}  // namespace

// Of many ranks, those at both ends of the share in MPI tell the story.
std::string RanksSection(const ReportData& data, const ReportOptions& options) {
  std::vector<std::pair<double, const v1::Rank*>> shown;
  shown.reserve(data.ranks.size());
  for (const v1::Rank& rank : data.ranks) shown.emplace_back(PartInMpi(rank), &rank);
  const bool is_cut = shown.size() > options.top;
  if (is_cut) {
    std::sort(shown.begin(), shown.end());
    const auto top = static_cast<ptrdiff_t>(options.top);
    shown.erase(shown.begin() + (top + 1) / 2, shown.end() - top / 2);
  }
  const bool has_io =
      data.job.totals().contains("io_time_ns") || data.job.totals().contains("file_time_ns");
  const bool is_final = data.job.running_ranks() == 0;
  TextTable table({">rank", "node", ">time", ">in MPI", ">", has_io ? ">in files" : "",
                   ">cores busy", ">sent", ">received", ">peak memory", is_final ? "" : "as of"});
  for (const auto& [share, rank] : shown) {
    const Figures totals = Decode(rank->totals());
    const auto counted = [&, is_observed = rank->is_observed()](Metric metric) {
      return is_observed ? "?" : BytesOrDash(totals[metric]);
    };
    table.Add(
        {absl::StrCat(rank->rank()), rank->node(), FormatTime(totals[kTime]),
         IsUnread(*rank) ? "?" : FormatTime(totals[kMpiTime]),
         MpiShareOf(totals, rank->is_observed()),
         has_io ? FormatShare(std::max(totals[kIoTime], totals[kFileTime]), totals[kTime]) : "",
         absl::StrFormat("%.2f", totals.Number(kCpuTime) / std::max(totals.Number(kTime), 1.0)),
         counted(kSentBytes), counted(kReceivedBytes), BytesOrDash(totals[kPeakRss]),
         is_final ? rank->ending() : LocalTime(rank->read_time()).substr(5)});
  }
  return Titled(is_cut ? "RANKS, those with the least and the most time in MPI" : "RANKS", table,
                data.ranks.size());
}

}  // namespace ranktap::cli
