// Where the ranks' time goes: the account, and the files, threads and GPUs behind it.

#include "core/wire/account.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "cli/report/gpus.h"
#include "cli/report/sections.h"
#include "core/text/text.h"
#include "core/wire/codec.h"

namespace ranktap::cli {
namespace {

Figures TotalsOf(const ReportData& data) {
  Figures all;
  for (const v1::Rank& rank : data.ranks) all.Merge(Decode(rank.totals()));
  return all;
}

}  // namespace

std::string AccountSection(const ReportData& data, const ReportOptions& /*options*/) {
  const std::optional<Account> whole = Account::Of(TotalsOf(data));
  if (!whole || !data.epoch.empty()) return "";
  std::vector<std::pair<int, Account>> ranks;
  for (const v1::Rank& rank : data.ranks) {
    if (const auto account = Account::Of(Decode(rank.totals())))
      ranks.emplace_back(rank.rank(), *account);
  }
  TextTable table({"part", ">share", ">mean time", ">least [rank]", ">most [rank]"});
  for (Account::Part part : Account::kParts) {
    if (ranks.empty() || whole->ns(part) == 0) continue;
    const auto share_of = [&](const auto& rank) { return rank.second.share(part); };
    const auto shown = [&](const auto& rank) {
      return absl::StrCat(FormatShare(share_of(rank), 1), " [", rank.first, "]");
    };
    table.Add({Account::NamesOf(part).heading, FormatShare(whole->share(part), 1),
               FormatTime(whole->ns(part) / static_cast<double>(data.ranks.size())),
               shown(std::ranges::min(ranks, {}, share_of)),
               shown(std::ranges::max(ranks, {}, share_of))});
  }
  std::string text = Titled(
      data.job.observed_ranks() > 0
          ? "ACCOUNT: the time of each rank's main thread, estimated"
          : "ACCOUNT: the time of each rank's main thread; how it divides outside MPI is estimated",
      table, table.size());
  if (ranks.empty() || ranks.size() == data.ranks.size()) return text;
  return text + Wrap("", absl::StrCat("Least and most leave out ",
                                      Plural(data.ranks.size() - ranks.size(), "rank"),
                                      ", whose time could not be divided."));
}

std::string FileTimesSection(const ReportData& data, const ReportOptions& options) {
  const auto files = data.rows.Children(0, v1::KIND_FILE);
  const Figures totals = TotalsOf(data);
  if (files.empty()) return "";
  TextTable table({"file", ">ranks", ">mean time", ">max [rank]"});
  for (size_t i = 0; i < std::min(files.size(), options.top); ++i) {
    const auto& [about, figures] = *files[i];
    table.Add({about.name(), FormatCount(figures.ranks),
               MeanTime(figures[kTime], data.rows.ranks()), MaxTime(figures[kTime])});
  }
  return Titled("FILES: the main threads' time in each, estimated", table, files.size()) +
         Wrap("",
              absl::StrCat("The processes read ", FormatBytes(totals[kProcessReadBytes]),
                           " and wrote ", FormatBytes(totals[kProcessWrittenBytes]), " in ",
                           Plural(totals[kProcessIoCalls], "system call"),
                           ". That takes in pipes, sockets and terminals, and what came from the "
                           "cache, but not mapped files."));
}

std::string GpusSection(const ReportData& data, const ReportOptions& options) {
  const std::vector<JobGpu> gpus = JobGpus::Of(data.ranks);
  return Titled("GPUS: busy is the share of time in which any kernel ran; ? is not known",
                GpusTable(gpus, "node", options.top), gpus.size());
}

std::string ThreadsSection(const ReportData& data, const ReportOptions& options) {
  auto threads = data.rows.Children(0, v1::KIND_THREAD, {{kCpuTime}});
  const Figures totals = TotalsOf(data);
  if (totals[kWorkerTime] == 0 && 10 * totals[kWorkerUsefulTime] < totals[kTime]) return "";
  const size_t all = threads.size();
  threads.resize(std::min(all, options.top));
  std::ranges::sort(threads, {},
                    [](const Rows::Row* row) { return static_cast<uint64_t>(row->about.index()); });
  TextTable table({"thread", ">ranks", ">CPU time", ">useful", ">of its CPU time"});
  for (const Rows::Row* thread : threads) {
    const auto& [about, figures] = *thread;
    const auto ranks = static_cast<int>(figures.ranks);
    table.Add({about.index() == 0  ? "main"
               : about.index() < 0 ? "(others)"
                                   : absl::StrCat(about.index()),
               FormatCount(ranks), MeanTime(figures[kCpuTime], ranks),
               MeanTime(figures[kUsefulTime], ranks),
               FormatShare(figures[kUsefulTime].total, figures[kCpuTime].total)});
  }
  return Titled(
      "THREADS, in a mean rank: useful is an estimate of the time on a core, less MPI and spinning",
      table, all);
}

}  // namespace ranktap::cli
