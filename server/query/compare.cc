#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/model/path.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/account.h"
#include "core/wire/context.h"
#include "core/wire/observed.h"
#include "core/wire/source.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/job_facts.h"
#include "server/diagnose/pulse.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/totals/reader.h"

namespace ranktap::query {
namespace {

// One job, or a stretch of it.
struct Run {
  // Less MPI's, for a region, so that the rows of regions and functions add up to the whole.
  void Add(uint64_t id, const Figures& figures) {
    Figures& row = rows[id];
    row.Add(kCalls, figures[kCalls]);
    row.Add(kTime, store::PathOf(paths, id).kind() != v1::KIND_REGION ? figures[kTime]
                                                                      : diagnose::OwnWork(figures));
  }

  v1::Job job;
  v1::TimeRange range;
  store::Paths paths;
  Figures vitals;                    // Summed over ranks, as are the rows.
  std::map<uint64_t, Figures> rows;  // Calls and own time.
  // What might be a step, the best first, with how many there are in a second.
  std::vector<std::pair<std::string, double>> rates;
};

// What a row goes by in any build of the program. Empty for one that is not compared.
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

absl::StatusOr<Run> WholeRun(store::Store& store, const v1::Job& job) {
  Run run{job};
  run.range.set_end_ns(job.duration_ns());
  ASSIGN_OR_RETURN(
      totals::Rows all,
      totals::RowsOf(store, job, std::array{v1::KIND_REGION, v1::KIND_FUNCTION, v1::KIND_SITE}));
  run.paths = std::move(all.paths);
  run.vitals = all.extent.vitals;
  for (const auto& [key, spreads] : all.rows.rows()) run.Add(key.path, spreads.Totals());
  return run;
}

// From its first reading to the stretch's end. Zero if the program has begun to count again.
double ProgressPerSecond(const std::vector<store::Step>& steps, int ranks) {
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

void FindRates(const std::vector<store::Step>& steps, const v1::Job& job, Run& run) {
  if (const double rate = ProgressPerSecond(steps, job.measured_ranks()); rate > 0)
    run.rates.emplace_back("unit of progress", rate);

  const std::vector<diagnose::LoopSite> sites = diagnose::LoopSites(steps, run.paths);
  const auto add = [&](const diagnose::LoopSite& site) {
    run.rates.emplace_back("call of " + NameOfRow(run.paths, site.id), site.per_second);
  };
  if (const diagnose::LoopSite* main = diagnose::MainLoop(sites, job)) add(*main);
  std::ranges::for_each(sites, add);

  std::vector<std::pair<uint64_t, Figures>> rows(run.rows.begin(), run.rows.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second[kTime]; });
  for (const auto& [id, row] : rows) {
    if (const std::string name = NameOfRow(run.paths, id);
        !name.empty() && row[kCalls] >= 3 * static_cast<uint64_t>(job.measured_ranks()) &&
        row[kCalls] > 0)
      run.rates.emplace_back("call of " + name,
                             row.Number(kCalls) * 1e9 / run.vitals.Number(kTime));
  }
}

absl::StatusOr<Run> StretchOf(store::Store& store, const v1::Job& job, const char* field,
                              const v1::TimeRange& range) {
  RETURN_IF_ERROR(CheckRange(field, range));
  store::Grid grid = store::Grid::Of(job, 128, range);
  Run run{job, grid.RangeOf(grid.first, grid.end, job)};
  RETURN_IF_ERROR(store.Read([&](store::Tables& tables) {
    run.paths = tables.GetPaths(job.id());
    return absl::OkStatus();
  }));
  std::vector<store::Step> steps;
  RETURN_IF_ERROR(store::ForEachStep(
      store, job, grid, store::Detail::Summed(), [&](int64_t /*index*/, const Window& window) {
        run.vitals.Merge(window.Total());
        Window& kept =
            steps.emplace_back().window = {.vitals = window.vitals, .sites = window.sites};
        for (const auto& [key, spreads] : window.rows.rows()) {
          run.Add(key.path, spreads.Totals());
          if (store::PathOf(run.paths, key.path).kind() == v1::KIND_VALUE) kept.rows[key] = spreads;
        }
        return absl::OkStatus();
      }));
  if (run.vitals[kTime] == 0)
    return absl::OutOfRangeError(absl::StrCat(field, ": job ", job.id(),
                                              " has no figures then; it ran for ",
                                              FormatTime(job.duration_ns())));
  FindRates(steps, job, run);
  return run;
}

void ChooseBasis(const Run& a, const Run& b, bool by_rate, v1::Comparison& comparison) {
  const auto set = [&](v1::Comparison::Basis basis, double a_ns, double b_ns) {
    comparison.set_basis(basis);
    comparison.mutable_a()->set_time_ns(a_ns);
    comparison.mutable_b()->set_time_ns(b_ns);
    if (basis == v1::Comparison::SHARE || a_ns <= 0 || b_ns <= 0) return;
    comparison.set_speed_up(a_ns / b_ns);
    comparison.set_efficiency(a_ns / b_ns * a.job.ranks() / b.job.ranks());
  };
  if (!by_rate)
    return set(v1::Comparison::WALL_TIME, static_cast<double>(a.job.duration_ns()),
               static_cast<double>(b.job.duration_ns()));
  const std::map<std::string, double> in_b(b.rates.begin(), b.rates.end());
  for (const auto& [step, rate] : a.rates) {
    if (!in_b.contains(step)) continue;
    comparison.set_step(step);
    return set(v1::Comparison::RATE, 1e9 / rate, 1e9 / in_b.at(step));
  }
  set(v1::Comparison::SHARE, 1e9, 1e9);
}

double PartOfTime(const Run& run, Metric metric) {
  return run.vitals.Number(metric) / std::max(run.vitals.Number(kTime), 1.0);
}

void Warn(const char* name, const Run& run, const Run& other, v1::Comparison& comparison) {
  constexpr double kMarkedly = 0.1;
  const bool has_queued = PartOfTime(run, kQueueTime) - PartOfTime(other, kQueueTime) > kMarkedly;
  if (has_queued)
    comparison.add_warnings(absl::StrCat(name, " had less of the CPU: it waited for a core for ",
                                         FormatShare(PartOfTime(run, kQueueTime), 1),
                                         " of its time, against ",
                                         FormatShare(PartOfTime(other, kQueueTime), 1), "."));
  // The account says why, where there is one.
  if (!has_queued && comparison.account().empty() &&
      PartOfTime(other, kCpuTime) - PartOfTime(run, kCpuTime) > kMarkedly)
    comparison.add_warnings(absl::StrFormat(
        "%s had less of the CPU: a rank used %.2f cores, against %.2f; it slept more, had fewer "
        "threads, or its machine was busier.",
        name, PartOfTime(run, kCpuTime), PartOfTime(other, kCpuTime)));
  if (comparison.basis() == v1::Comparison::WALL_TIME && run.job.state() != v1::Job::FINISHED)
    comparison.add_warnings(absl::StrCat(
        name, " did not finish, or has not yet, so its time is not that of a whole run."));
  if (IsOnlyObserved(run.job))
    return comparison.add_warnings(absl::StrCat(
        name,
        " was only observed from outside, perhaps not from its start, so its calls and "
        "regions are not known."));
  if (run.job.measured_ranks() < run.job.ranks())
    comparison.add_warnings(absl::StrCat("Only ", run.job.measured_ranks(), " of ", name, "'s ",
                                         Plural(run.job.ranks(), "rank"), " were measured."));
}

void CompareAccounts(const Run& a, const Run& b, v1::Comparison& comparison) {
  const std::optional<Account> accounts[] = {Account::Of(a.vitals), Account::Of(b.vitals)};
  if (!accounts[0] || !accounts[1]) return;
  for (Account::Part part : Account::kParts) {
    if (std::max(accounts[0]->share(part), accounts[1]->share(part)) < 0.005) continue;
    v1::Comparison::Change& change = *comparison.add_account();
    change.set_name(Account::NamesOf(part).heading);
    change.set_a_ns(accounts[0]->share(part) * comparison.a().time_ns());
    change.set_b_ns(accounts[1]->share(part) * comparison.b().time_ns());
  }
}

void CompareContexts(const v1::Job& a, const v1::Job& b, v1::Comparison& comparison) {
  const auto add = [&](const std::string& name, const std::string& in_a, const std::string& in_b) {
    if (in_a == in_b) return;
    v1::Comparison::Difference& difference = *comparison.add_differences();
    difference.set_name(name);
    difference.set_a(in_a);
    difference.set_b(in_b);
  };
  add("ranks", absl::StrCat(a.ranks()), absl::StrCat(b.ranks()));
  add("nodes", absl::StrCat(a.nodes()), absl::StrCat(b.nodes()));
  // An observed job goes only by the file of its MPI.
  if (IsOnlyObserved(a) == IsOnlyObserved(b)) add("MPI", a.mpi_library(), b.mpi_library());
  add("program", a.program(), b.program());
  if (a.context().empty() || b.context().empty()) return;
  for (const char* key : kContextKeys)
    add(absl::StrReplaceAll(key, {{"_", " "}, {"cpu", "CPU"}, {"gpu", "GPU"}}), ContextOf(a, key),
        ContextOf(b, key));
  std::set<std::string> variables;
  for (const v1::Job* job : {&a, &b}) {
    for (const auto& [key, value] : job->context()) {
      if (IsVariable(key)) variables.insert(key);
    }
  }
  for (const std::string& key : variables) add(key, ContextOf(a, key), ContextOf(b, key));
}

std::vector<v1::Comparison::Change> ChangesOf(const Run& a, const Run& b,
                                              const v1::Comparison& comparison) {
  if (IsOnlyObserved(a.job) || IsOnlyObserved(b.job)) return {};
  std::map<std::pair<int, std::string>, v1::Comparison::Change> by_name;
  for (const Run* run : {&a, &b}) {
    // Whole runs' ranks may start and end at different times, so they are counted.
    const double each =
        comparison.basis() == v1::Comparison::WALL_TIME
            ? 1.0 / std::max(run->job.measured_ranks(), 1)
            : (run == &a ? comparison.a() : comparison.b()).time_ns() / run->vitals.Number(kTime);
    for (const auto& [id, row] : run->rows) {
      const std::string name = NameOfRow(run->paths, id);
      if (name.empty()) continue;
      v1::Comparison::Change& change = by_name[{run->paths.at(id).kind(), name}];
      change.set_kind(run->paths.at(id).kind());
      change.set_name(name);
      if (run == &a) {
        change.set_a_ns(change.a_ns() + each * row.Number(kTime));
        change.set_a_calls(change.a_calls() + each * row.Number(kCalls));
      } else {
        change.set_b_ns(change.b_ns() + each * row.Number(kTime));
        change.set_b_calls(change.b_calls() + each * row.Number(kCalls));
      }
    }
  }
  std::vector<v1::Comparison::Change> changes;
  changes.reserve(by_name.size());
  for (auto& [key, change] : by_name) changes.push_back(std::move(change));
  std::ranges::stable_sort(changes, std::greater(), [](const auto& change) {
    return std::abs(change.b_ns() - change.a_ns());
  });
  return changes;
}

// A comparison, and apart from it all its changes.
using Whole = std::pair<v1::Comparison, std::vector<v1::Comparison::Change>>;

absl::StatusOr<Whole> Compare(store::Store& store, const v1::Job& first, const v1::Job& second,
                              const v1::CompareJobsRequest& request) {
  const bool by_rate = request.has_a_range() || request.has_b_range();
  ASSIGN_OR_RETURN(const Run a, by_rate ? StretchOf(store, first, "a_range", request.a_range())
                                        : WholeRun(store, first));
  ASSIGN_OR_RETURN(const Run b, by_rate ? StretchOf(store, second, "b_range", request.b_range())
                                        : WholeRun(store, second));

  v1::Comparison comparison;
  ChooseBasis(a, b, by_rate, comparison);
  for (const auto& [run, side] :
       {std::pair(&a, comparison.mutable_a()), {&b, comparison.mutable_b()}}) {
    *side->mutable_job() = run->job;
    *side->mutable_range() = run->range;
  }
  CompareContexts(a.job, b.job, comparison);
  CompareAccounts(a, b, comparison);
  Warn("A", a, b, comparison);
  Warn("B", b, a, comparison);
  return Whole(comparison, ChangesOf(a, b, comparison));
}

}  // namespace

absl::StatusOr<v1::Comparison> CompareJobs(store::Store& store,
                                           const v1::CompareJobsRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 1000, 1000));
  ASSIGN_OR_RETURN(const v1::Job a, GetJob(store, request.a(), "a"));
  ASSIGN_OR_RETURN(const v1::Job b, GetJob(store, request.b(), "b"));
  const auto cut = [&](const Whole& whole) {
    absl::StatusOr<v1::Comparison> page =
        PageOf(whole.second, size, request.page_token(), &v1::Comparison::add_changes);
    if (page.ok()) page->MergeFrom(whole.first);
    return page;
  };
  return OpenLists<Whole>::Answer(
      a.id() + b.id(), request, [&] { return Compare(store, a, b, request); }, cut);
}

}  // namespace ranktap::query
