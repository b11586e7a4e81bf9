#include "cli/report/report.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/report/sections.h"
#include "cli/report/words.h"
#include "core/text/text.h"
#include "core/wire/context.h"
#include "core/wire/observed.h"

namespace ranktap::cli {
namespace {

std::string Context(const v1::Job& job) {
  const auto of = [&](const char* key) { return ContextOf(job, key); };
  std::string text;
  if (!of("ranks_per_node").empty())
    text += Wrap(
        "Layout   ",
        absl::StrCat(
            "ranks on a node: ", of("ranks_per_node"), "; cores for a rank: ", of("cores_per_rank"),
            "; its threads at work: ", of("threads_per_rank"),
            of("unused_cores").empty()
                ? ""
                : "; cores that the ranks hold and have no thread for: " + of("unused_cores")));
  if (!of("kernel").empty())
    text += Wrap("Machine  ", absl::StrCat(of("cpu_model"), of("cpu_model").empty() ? "" : ", ",
                                           "Linux ", of("kernel")));
  if (!of("gpus").empty()) text += Wrap("GPUs     ", of("gpus"));
  if (!of("modules").empty()) text += Wrap("Modules  ", of("modules"));
  std::map<std::string, std::string> variables(job.context().begin(), job.context().end());
  std::erase_if(variables, [](const auto& entry) { return !IsVariable(entry.first); });
  if (!variables.empty())
    text += Wrap("Set      ", absl::StrJoin(variables, " ", absl::PairFormatter("=")));
  return text;
}

std::string Opening(const ReportData& data, const ReportOptions& /*options*/) {
  const v1::Job& job = data.job;
  std::string text = absl::StrCat(Wrap("", Headline(job)), "\n", Wrap("", job.verdict()), "\n",
                                  Wrap("Command  ", job.command()));
  if (job.program() != job.command() && !job.command().ends_with(job.program()))
    text += Wrap("Program  ", job.program());
  text += Wrap(IsOnlyObserved(job) ? "Since    " : "Started  ",
               absl::StrCat(LocalTime(job.start_time()), " by ", job.user(),
                            job.mpi_library().empty() ? "" : ", with ", job.mpi_library()));
  text += Context(job);
  if (EndedQuietly(job) && !job.ending().empty()) text += Wrap("End      ", job.ending());
  if (const v1::Scheduler& scheduler = job.scheduler(); job.has_scheduler()) {
    text += Wrap(
        "Batch    ",
        absl::StrCat(
            "job ", scheduler.id(),
            scheduler.array_id().empty() ? ""
                                         : absl::StrCat(", task ", scheduler.array_task(),
                                                        " of array ", scheduler.array_id()),
            scheduler.time_limit_ns() != 0 ? ", time limit " + FormatTime(scheduler.time_limit_ns())
            : scheduler.has_limit_time()   ? ", time limit at " + LocalTime(scheduler.limit_time())
                                           : ""));
  }
  if (const int64_t windows = job.windows_by_tree() + job.windows_straight(); job.nodes() > 1) {
    text += Wrap("Windows  ",
                 absl::StrCat(FormatShare(job.windows_by_tree(), windows), " of ",
                              FormatCount(windows), " came by the tree, and the rest straight"));
  }
  std::map<std::string, std::string> labels(job.labels().begin(), job.labels().end());
  if (!labels.empty())
    text += Wrap("Labels   ", absl::StrJoin(labels, ", ", absl::PairFormatter("=")));
  if (job.has_progress()) text += Wrap("Progress ", ProgressOf(job));
  if (!data.epoch.empty())
    text += Wrap("Epoch    ", data.epoch + " only, in all tables below but that of ranks");
  if (!data.selection.empty())
    text += Wrap("Below    ", absl::StrCat("ranks ", data.selection, " only"));
  if (data.listed.ages_differ())
    text +=
        Wrap("Note     ",
             "The ranks' totals were read at different times, so the tables' differences between "
             "ranks say nothing of balance. The findings compare them over the same time.");
  if (!IsOnlyObserved(job) && std::ranges::any_of(data.ranks, &v1::Rank::is_observed))
    text += Wrap("Note     ",
                 "In the tables of calls and regions, a mean or a minimum takes a rank that is "
                 "only observed as zero.");
  return text + NoticeLines(data, SIZE_MAX);
}

}  // namespace

std::string RenderReport(const ReportData& data, const ReportOptions& options) {
  std::string text;
  for (const auto section :
       {Opening,          FindingsSection,      StacksSection,    AccountSection, FileTimesSection,
        ThreadsSection,   GpusSection,          PulseSection,     HottestSection, EfficiencySection,
        RanksSection,     ValuesSection,        MarksSection,     EpochsSection,  RegionsSection,
        FunctionsSection, FilesSection,         CallersSection,   SitesSection,   ComputeSection,
        PeersSection,     CommunicatorsSection, HistogramsSection}) {
    const std::string part = section(data, options);
    if (!part.empty()) absl::StrAppend(&text, text.empty() ? "" : "\n", part);
  }
  return text;
}

std::string NoticeLines(const ReportData& data, size_t most) {
  std::map<std::string, std::vector<int>> ranks_by_notice;
  for (const v1::Rank& rank : data.ranks) {
    for (const std::string& notice : rank.notices()) ranks_by_notice[notice].push_back(rank.rank());
  }
  std::string text;
  for (size_t shown = 0; const auto& [notice, ranks] : ranks_by_notice) {
    if (shown++ == most)
      return text + Wrap("Note     ", "and " + Plural(ranks_by_notice.size() - most, "more note"));
    text += Wrap("Note     ", absl::StrCat(notice, " (",
                                           ranks.size() == 1 ? absl::StrCat("rank ", ranks[0])
                                                             : Plural(ranks.size(), "rank"),
                                           ")"));
  }
  return text;
}

bool HasEnoughLooks(const ReportData& data) {
  return data.callers && (data.job.observed_ranks() > 0 || data.callers->count() >= 50);
}

uint64_t WholeTime(const Rows& rows) {
  const Spreads* root = rows.summary().Find({RootId(rows.top())});
  return root == nullptr ? 0 : (*root)[kTime].total;
}

std::string Titled(const std::string& title, const TextTable& table, size_t total) {
  if (table.size() == 0) return "";
  return absl::StrCat(Wrap("", title), table.Render(),
                      total > table.size()
                          ? absl::StrCat("and ", FormatCount(total - table.size()), " more\n")
                          : "");
}

std::string MaxTime(const Spread& spread) {
  return absl::StrCat(FormatTime(spread.max), " [", spread.max_rank, "]");
}

std::string MinTime(const Spreads& figures, Metric metric, int ranks) {
  if (figures.ranks < static_cast<uint64_t>(ranks)) return FormatTime(0);
  return absl::StrCat(FormatTime(figures[metric].min), " [", figures[metric].min_rank, "]");
}

std::string MeanTime(const Spread& spread, int ranks) {
  return FormatTime(spread.total / std::max(ranks, 1));
}

std::string BytesOrDash(uint64_t bytes) { return bytes == 0 ? "-" : FormatBytes(bytes); }

}  // namespace ranktap::cli
