// Figures over time: asked for, or followed.

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/wire/codec.h"
#include "core/wire/observed.h"
#include "core/wire/rank_list.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/history.h"
#include "server/store/snapshots.h"

namespace ranktap::query {
namespace {

// Visits each step with its window, and with its vitals over `ranks`.
absl::Status ForEachSpread(store::Store& store, const v1::Job& job, const store::Grid& grid,
                           const RankList& ranks, std::span<const Metric> metrics,
                           absl::FunctionRef<void(int64_t, const Window&, const Spreads&)> visit) {
  const v1::RankRange hull = HullOf(ranks);
  return store::ForEachPieces(
      store, job, grid, [&](int64_t index, std::span<const store::Piece> pieces) {
        return store.Read([&](store::Tables& tables) {
          const Window window =
              store::ReadPieces(tables, job.id(), pieces, store::Detail::Summed(0));
          const store::Vitals vitals =
              store::ReadVitals(tables, job.id(), pieces, hull.first(), hull.last());
          if (!window.nodes.empty())
            visit(index, window,
                  vitals.OverRanks([&](int rank) { return Includes(ranks, rank); }, metrics));
          return absl::OkStatus();
        });
      });
}

v1::Series::Step SeriesStep(const v1::TimeRange& range, const Spreads& spreads) {
  v1::Series::Step step;
  *step.mutable_range() = range;
  step.set_ranks(static_cast<int64_t>(spreads.ranks));
  *step.mutable_figures() = Encode(spreads);
  return step;
}

absl::StatusOr<std::vector<Metric>> MetricsAsked(const v1::Job& job,
                                                 const v1::GetSeriesRequest& request) {
  const std::vector<Metric> added = AddedMetricsOf(job.totals());
  std::vector<Metric> asked;
  for (const std::string& name : request.metrics()) {
    const std::optional<Metric> metric = MetricNamed(name);
    if (!metric || (IsAdded(*metric) && std::ranges::count(added, *metric) == 0))
      return absl::InvalidArgumentError(
          absl::StrCat("metrics: none is called \"", name, "\"; try mpi_time_ns"));
    asked.push_back(*metric);
  }
  return InStoredOrder(std::move(asked));
}

Spreads Only(std::span<const Metric> metrics, const Spreads& all) {
  Spreads some;
  some.ranks = all.ranks;
  for (Metric metric : metrics) some.Set(metric, all[metric]);
  return some;
}

absl::Status CheckRow(store::Store& store, const v1::Job& job,
                      const v1::GetSeriesRequest& request) {
  if (request.row() == 0) return absl::OkStatus();
  if (!request.ranks().empty())
    return absl::InvalidArgumentError("ranks: only vitals are kept over time for each rank");
  return store.Read([&](store::Tables& tables) {
    store::Paths paths;
    for (auto path = tables.GetPath(job.id(), request.row()); path;
         path = tables.GetPath(job.id(), path->parent()))
      paths[path->id()] = *path;
    if (!paths.contains(request.row()))
      return absl::NotFoundError("row: the job has none with this id");
    return store::IsKeptOverTime(paths, request.row())
               ? absl::OkStatus()
               : absl::InvalidArgumentError(
                     "row: only the whole run's regions, functions and values are kept over time");
  });
}

}  // namespace

absl::StatusOr<v1::Series> GetSeries(store::Store& store, const v1::GetSeriesRequest& request) {
  ASSIGN_OR_RETURN(const int max_steps, SizeAsked("max_steps", request.max_steps(), 512, 1024));
  RETURN_IF_ERROR(CheckRanks("ranks", request.ranks()));
  RETURN_IF_ERROR(CheckRange("range", request.range()));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  ASSIGN_OR_RETURN(const std::vector<Metric> asked, MetricsAsked(job, request));
  RETURN_IF_ERROR(CheckRow(store, job, request));

  const store::Grid grid = store::Grid::WithoutSliver(job, max_steps, request.range());
  v1::Series series;
  series.set_step_ns(grid.periods * job.period_ns());
  const auto add = [&](int64_t index, const Window& /*window*/, const Spreads& spreads) {
    *series.add_steps() = SeriesStep(grid.RangeOf(index, index + 1, job),
                                     asked.empty() ? spreads : Only(asked, spreads));
  };
  if (request.row() == 0) {
    RETURN_IF_ERROR(ForEachSpread(store, job, grid, request.ranks(), asked, add));
    return series;
  }
  RETURN_IF_ERROR(
      store::ForEachStep(store, job, grid, store::Detail::Summed(request.row()),
                         [&](int64_t index, const Window& window) {
                           const Spreads* row = window.rows.Find({request.row()});
                           add(index, window, row != nullptr ? *row : Spreads());
                           v1::Series::Step& step = *series.mutable_steps()->rbegin();
                           step.set_time_ns(static_cast<int64_t>(window.Total()[kTime]));
                           if (const Spreads* root = window.rows.Find({RootId()}))
                             step.set_thread_time_ns(static_cast<int64_t>((*root)[kTime].total));
                           return absl::OkStatus();
                         }));
  return series;
}

// A cursor is the job's id and the next period.
absl::StatusOr<News> NewsOf(store::Store& store, const v1::WatchJobRequest& request,
                            bool is_given_up) {
  constexpr int64_t kMostSteps = 256;
  constexpr int64_t kPatienceNs = 15'000'000'000;
  const std::pair<std::string, std::string> cursor =
      absl::StrSplit(request.cursor(), absl::MaxSplits('-', 1));
  int64_t next = 0;
  if (!request.cursor().empty() &&
      !(cursor.first.size() == 12 && absl::SimpleAtoi(cursor.second, &next) && next >= 0))
    return absl::InvalidArgumentError("cursor: not one that WatchJob gave");
  ASSIGN_OR_RETURN(const v1::Job job, request.cursor().empty()
                                          ? GetJob(store, request.job())
                                          : GetJob(store, cursor.first, "cursor"));
  if (next > job.periods()) return absl::OutOfRangeError("cursor: it is beyond the job's end");

  // The last windows follow the last ranks' ends by a moment.
  const bool has_ended = job.state() != v1::Job::RUNNING &&
                         (job.state() != v1::Job::LOST || is_given_up) &&
                         absl::Now() - FromProto(job.update_time()) > absl::Seconds(2);
  const int64_t overdue = job.periods() - (has_ended ? 0 : 2 + kPatienceNs / job.period_ns());
  store::Grid grid;
  for (; grid.level + 1 < store::kLevels &&
         job.periods() - next > grid.periods * (job.steps_kept() - 1);
       ++grid.level)
    grid.periods *= store::kStepsPerCoarserStep;
  grid.first = next / grid.periods;
  grid.end = std::min(grid.first + kMostSteps, job.periods());

  News news;
  bool is_waiting = false;
  RETURN_IF_ERROR(ForEachSpread(
      store, job, grid, {}, {}, [&](int64_t index, const Window& window, const Spreads& vitals) {
        const int64_t begin = index * grid.periods;
        const bool is_whole = std::ssize(window.nodes) >= job.nodes() &&
                              ReportedRanks(job) == job.ranks() && window.first_period <= next;
        is_waiting |= begin >= overdue && !is_whole;
        if (is_waiting) return;
        *news.response.add_steps() = SeriesStep(grid.RangeOf(index, index + 1, job), vitals);
        next = std::min(begin + grid.periods, job.periods());
      }));
  next = std::max(next, std::min(grid.end * grid.periods, overdue));

  v1::ListFindingsRequest findings;
  findings.set_job(job.id());
  ASSIGN_OR_RETURN(v1::ListFindingsResponse page, ListFindings(store, findings));
  news.response.mutable_findings()->Swap(page.mutable_findings());
  news.response.set_cursor(absl::StrCat(job.id(), "-", next));
  *news.response.mutable_job() = job;
  news.is_last = has_ended && next >= job.periods();
  news.is_behind =
      !is_waiting && grid.end * grid.periods < job.periods() && next >= grid.end * grid.periods;
  return news;
}

}  // namespace ranktap::query
