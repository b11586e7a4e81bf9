#include "server/query/runs.h"

#include <algorithm>
#include <set>

#include "core/model/path.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/source.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/job_facts.h"
#include "server/diagnose/pulse.h"
#include "server/query/limits.h"
#include "server/totals/reader.h"

namespace ranktap::query {
namespace {

using Steps = std::vector<store::Step>;

void AddRow(uint64_t id, const Figures& figures, Run& run) {
  const bool is_region = store::PathOf(run.paths, id).kind() == v1::KIND_REGION;
  run.rows[id].Add(kCalls, figures[kCalls]);
  run.rows[id].Add(kTime, is_region ? diagnose::OwnWork(figures) : figures[kTime]);
}

// From its first reading to the stretch's end. Zero if the program has begun to count again.
double ProgressPerSecond(const Steps& steps, int ranks) {
  std::optional<double> first;
  double last = 0;
  double time_ns = 0;
  for (const store::Step& step : steps) {
    if (first) time_ns += step.window.Total().Number(kTime) / std::max(ranks, 1);
    const Spreads* progress = step.window.rows.Find({PathId(0, PathKind::kValue, kProgressName)});
    if (progress == nullptr) continue;
    const double done = NumberIn((*progress)[kValue].max, kValue);
    if (first && done < last) return 0;
    last = done;
    first = first.value_or(done);
  }
  return time_ns > 0 ? (last - *first) * 1e9 / time_ns : 0;
}

// In which steps of the history a row was called.
struct Presence {
  void Add(size_t step, uint64_t calls) {
    if (calls == 0) return;
    if (steps++ == 0) first = step;
    last = step;
  }
  bool IsThroughout(size_t all) const { return steps >= 3 && 2 * (last - first + 1) > all; }

  int steps = 0;
  size_t first = 0;
  size_t last = 0;
};

// Sums the history of a stretch, and finds its beats.
absl::StatusOr<Run> FromHistory(store::Store& store, const v1::Job& job,
                                const v1::TimeRange& range) {
  const store::Grid grid = store::Grid::Of(job, 128, range);
  Run run{job, grid.RangeOf(grid.first, grid.end, job)};
  RETURN_IF_ERROR(store.Read([&](store::Tables& tables) {
    run.paths = tables.GetPaths(job.id());
    return absl::OkStatus();
  }));
  Steps steps;
  std::map<uint64_t, Presence> presences;
  RETURN_IF_ERROR(store::ForEachStep(
      store, job, grid, store::Detail::Summed(), [&](int64_t /*index*/, const Window& window) {
        run.vitals.Merge(window.Total());
        Window& kept =
            steps.emplace_back().window = {.vitals = window.vitals, .sites = window.sites};
        for (const auto& [key, spreads] : window.rows.rows()) {
          AddRow(key.path, spreads.Totals(), run);
          presences[key.path].Add(steps.size(), spreads[kCalls].total);
          if (store::PathOf(run.paths, key.path).kind() == v1::KIND_VALUE) kept.rows[key] = spreads;
        }
        for (const auto& [key, site] : window.sites.rows())
          presences[key.path].Add(steps.size(), site[kCalls]);
        return absl::OkStatus();
      }));
  run.progress_per_second = ProgressPerSecond(steps, job.measured_ranks());
  const std::vector<diagnose::LoopSite> sites = diagnose::LoopSites(steps, run.paths);
  const diagnose::LoopSite* chosen = diagnose::SiteNamed(sites, job.pulse());
  for (const diagnose::LoopSite& site : sites) {
    if (&site == chosen || presences[site.id].IsThroughout(steps.size()))
      run.beats[site.id] = {site.per_second, &site == chosen};
  }
  for (const auto& [id, row] : run.rows) {
    if (store::PathOf(run.paths, id).kind() == v1::KIND_REGION &&
        presences[id].IsThroughout(steps.size()))
      run.beats[id] = {row.Number(kCalls) * 1e9 / run.vitals.Number(kTime)};
  }
  return run;
}

// Empty for a row that is not compared.
std::string NameOfRow(const store::Paths& paths, uint64_t id) {
  const v1::Path& path = store::PathOf(paths, id);
  if (path.kind() == v1::KIND_FUNCTION) return path.parent() == 0 ? ValidUtf8(path.name()) : "";
  if (path.kind() == v1::KIND_SITE) {
    const std::string function = NameOfRow(paths, path.parent());
    const bool has_only_symbol = path.source().file().empty() && !path.source().symbol().empty();
    return function.empty()
               ? ""
               : absl::StrCat(function, " at ",
                              has_only_symbol ? WithoutParameters(path.source().symbol())
                                              : ValidUtf8(PlaceOf(path.source(), path.name())));
  }
  uint64_t top = id;
  while (top != RootId() && store::PathOf(paths, top).kind() == v1::KIND_REGION)
    top = paths.at(top).parent();
  return top != RootId()  ? ""
         : id == RootId() ? "(outside regions)"
                          : diagnose::RegionPath(paths, id);
}

// One run's calls of one MPI function from one function: by line, the names to be matched.
using Lines = std::map<int, std::vector<std::string*>>;

// Lines match by their order. Where some have been added and others have moved, nothing tells which
// is which, so they go together.
void MatchLines(const std::string& caller, const std::map<const Run*, Lines>& by_run) {
  const Lines& last = by_run.rbegin()->second;
  std::set<int> all;
  size_t most = 0;
  size_t least = SIZE_MAX;
  for (const auto& [run, lines] : by_run) {
    for (const auto& [line, names] : lines) all.insert(line);
    most = std::max(most, lines.size());
    least = std::min(least, lines.size());
  }
  if (all.size() == most) return;
  for (const auto& [run, lines] : by_run) {
    auto peer = last.begin();
    for (const auto& [line, names] : lines) {
      const std::string common = least == most ? *peer++->second[0] : caller + " (all its lines)";
      for (std::string* name : names) *name = common;
    }
  }
}

}  // namespace

absl::StatusOr<Run> Run::Whole(store::Store& store, const v1::Job& job) {
  Run run{job};
  run.range.set_end_ns(job.duration_ns());
  ASSIGN_OR_RETURN(
      totals::Rows all,
      totals::RowsOf(store, job, std::array{v1::KIND_REGION, v1::KIND_FUNCTION, v1::KIND_SITE}));
  run.paths = std::move(all.paths);
  run.vitals = all.extent.vitals;
  for (const auto& [key, spreads] : all.rows.rows()) AddRow(key.path, spreads.Totals(), run);
  return run;
}

absl::StatusOr<Run> Run::Stretch(store::Store& store, const v1::Job& job, const char* field,
                                 const v1::TimeRange& range) {
  RETURN_IF_ERROR(CheckRange(field, range));
  ASSIGN_OR_RETURN(Run run, FromHistory(store, job, range));
  if (run.vitals[kTime] == 0)
    return absl::OutOfRangeError(absl::StrCat(field, ": job ", job.id(),
                                              " has no figures then; it ran for ",
                                              FormatTime(job.duration_ns())));
  return run;
}

absl::Status Run::FindBeats(store::Store& store) {
  ASSIGN_OR_RETURN(Run history, FromHistory(store, job, {}));
  progress_per_second = history.progress_per_second;
  beats = std::move(history.beats);
  paths.merge(history.paths);
  return absl::OkStatus();
}

// Whole runs' ranks may start and end at different times, so they are counted.
double Run::Scale(std::optional<double> step_ns) const {
  return step_ns ? *step_ns / std::max(vitals.Number(kTime), 1.0)
                 : 1.0 / std::max(job.measured_ranks(), 1);
}

double Run::ShareOf(Metric metric) const {
  return vitals.Number(metric) / std::max(vitals.Number(kTime), 1.0);
}

bool RanToItsEnd(const v1::Job& job) {
  return job.state() == v1::Job::FINISHED || job.state() == v1::Job::ENDED;
}

void NameRows(std::span<Run> runs) {
  std::map<std::string, std::map<const Run*, Lines>> by_caller;
  for (Run& run : runs) {
    for (const auto& [id, path] : run.paths) {
      std::string name = NameOfRow(run.paths, id);
      if (name.empty()) continue;
      std::string& kept = run.names[id] = std::move(name);
      if (path.kind() != v1::KIND_SITE || path.source().line() == 0) continue;
      const std::string caller = absl::StrCat(NameOfRow(run.paths, path.parent()), " at ",
                                              fs::path(path.source().file()).filename().string(),
                                              " ", WithoutParameters(path.source().symbol()));
      by_caller[ValidUtf8(caller)][&run][path.source().line()].push_back(&kept);
    }
  }
  for (const auto& [caller, by_run] : by_caller) MatchLines(caller, by_run);
}

std::map<std::string, Run::Beat> BeatsByName(const Run& run) {
  std::map<std::string, Run::Beat> named;
  for (const auto& [id, beat] : run.beats) {
    if (!run.names.contains(id) || id == RootId()) continue;
    Run::Beat& sum = named[run.names.at(id)];
    sum.per_second += beat.per_second;
    sum.is_chosen |= beat.is_chosen;
  }
  return named;
}

// The rarest beat is that of the outermost loop. An inner one would hide a solver that needs more
// iterations. But one with only a few calls is too rough, while there is a choice.
std::optional<CommonStep> CommonStep::Of(std::span<const Run> runs) {
  constexpr double kEnoughCalls = 8;
  CommonStep progress{"unit of progress"};
  std::vector<std::map<std::string, Run::Beat>> beats;
  for (const Run& run : runs) {
    if (run.progress_per_second > 0) progress.time_ns.push_back(1e9 / run.progress_per_second);
    beats.push_back(BeatsByName(run));
  }
  if (progress.time_ns.size() == runs.size()) return progress;

  std::optional<CommonStep> best;
  std::tuple<bool, double, double> best_merit;
  for (const auto& [name, first] : beats[0]) {
    CommonStep step{"call of " + name, {}, true};
    double calls = kEnoughCalls;
    for (size_t i = 0; i < runs.size() && beats[i].contains(name); ++i) {
      const Run::Beat& beat = beats[i].at(name);
      step.time_ns.push_back(1e9 / beat.per_second);
      step.is_guess &= !beat.is_chosen;
      calls =
          std::min(calls, static_cast<double>(runs[i].range.end_ns() - runs[i].range.begin_ns()) /
                              step.time_ns.back());
    }
    const std::tuple merit(!step.is_guess, calls, step.time_ns[0]);
    if (step.time_ns.size() < runs.size() || (best && merit <= best_merit)) continue;
    best = std::move(step);
    best_merit = merit;
  }
  return best;
}

}  // namespace ranktap::query
