#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/model/job_end.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/account.h"
#include "core/wire/context.h"
#include "core/wire/observed.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/query/runs.h"

namespace ranktap::query {
namespace {

void SetBasis(v1::Comparison::Basis basis, double a_ns, double b_ns, v1::Comparison& comparison) {
  comparison.set_basis(basis);
  comparison.mutable_a()->set_time_ns(a_ns);
  comparison.mutable_b()->set_time_ns(b_ns);
  if (basis == v1::Comparison::SHARE || a_ns <= 0 || b_ns <= 0) return;
  comparison.set_speed_up(a_ns / b_ns);
  comparison.set_efficiency(a_ns / b_ns * comparison.a().job().ranks() /
                            comparison.b().job().ranks());
}

// Of the calls that are made much more or less often for each step in B, that with the most.
void TellOfIterations(const Run& a, const Run& b, v1::Comparison& comparison) {
  const std::map<std::string, Run::Beat> in_b = BeatsByName(b);
  std::string text;
  double most = 0;
  for (const auto& [name, beat] : BeatsByName(a)) {
    if (!in_b.contains(name)) continue;
    const double before = beat.per_second * comparison.a().time_ns() / 1e9;
    const double after = in_b.at(name).per_second * comparison.b().time_ns() / 1e9;
    const double greater = std::max(before, after);
    if (greater < std::max(most, 1.25 * std::min(before, after))) continue;
    most = greater;
    text = absl::StrCat("The steps differ: ", name, " is called ", FormatNumber(after),
                        " times in one of B's, and ", FormatNumber(before), " in one of A's.");
  }
  if (!text.empty()) comparison.add_warnings(text);
}

void TimeBySteps(std::span<const Run> runs, v1::Comparison& comparison) {
  const std::optional<CommonStep> step = CommonStep::Of(runs);
  if (!step) return SetBasis(v1::Comparison::SHARE, 1e9, 1e9, comparison);
  comparison.set_step(step->name);
  SetBasis(v1::Comparison::RATE, step->time_ns[0], step->time_ns[1], comparison);
  if (step->is_guess)
    comparison.add_warnings(
        "The step is a guess: the rarest call that goes on all through both. If it is inside a "
        "solver, more iterations would not show. `run --pulse` or ranktap_progress names the "
        "step.");
  TellOfIterations(runs[0], runs[1], comparison);
}

std::string VerdictOf(const v1::Comparison& comparison) {
  if (comparison.basis() == v1::Comparison::SHARE)
    return "The two have no step in common, so neither can be called faster. Times are for one "
           "second.";
  const double speed_up = comparison.speed_up();
  if (speed_up == 0) return "One of them has no time to compare.";
  const v1::Job& a = comparison.a().job();
  const v1::Job& b = comparison.b().job();
  std::string text = absl::StrCat(
      std::abs(speed_up - 1) < 0.01 ? "B takes as long as A, within 1%"
      : speed_up > 1
          ? absl::StrFormat("B is %.2f times as fast as A", speed_up)
          : absl::StrCat("B takes ", FormatShare(1 - speed_up, speed_up), " longer than A"),
      ": ", FormatTime(comparison.b().time_ns()), " against ", FormatTime(comparison.a().time_ns()),
      comparison.step().empty() ? " for the whole run." : " for each " + comparison.step() + ".");
  if (a.ranks() != b.ranks() &&
      ContextOf(a, "threads_per_rank") == ContextOf(b, "threads_per_rank"))
    absl::StrAppendFormat(&text, " From %d to %s the speed-up is %.2f, and the efficiency %s.",
                          a.ranks(), Plural(b.ranks(), "rank"), speed_up,
                          FormatShare(comparison.efficiency(), 1));
  const double before = a.efficiency().load_balance();
  const double after = b.efficiency().load_balance();
  if (comparison.basis() == v1::Comparison::WALL_TIME && std::min(before, after) > 0 &&
      std::abs(after - before) >= 0.05)
    absl::StrAppend(&text, " Load balance went from ", FormatShare(before, 1), " to ",
                    FormatShare(after, 1), ".");
  return text;
}

void Warn(const char* name, const Run& run, const Run& other, v1::Comparison& comparison) {
  constexpr double kMarkedly = 0.1;
  const bool has_queued = run.ShareOf(kQueueTime) - other.ShareOf(kQueueTime) > kMarkedly;
  if (has_queued)
    comparison.add_warnings(absl::StrCat(name, " had less of the CPU: it waited for a core for ",
                                         FormatShare(run.ShareOf(kQueueTime), 1),
                                         " of its time, against ",
                                         FormatShare(other.ShareOf(kQueueTime), 1), "."));
  // The account says why, where there is one.
  if (!has_queued && comparison.account().empty() &&
      other.ShareOf(kCpuTime) - run.ShareOf(kCpuTime) > kMarkedly)
    comparison.add_warnings(absl::StrFormat(
        "%s had less of the CPU: a rank used %.2f cores, against %.2f; it slept more, had fewer "
        "threads, or its machine was busier.",
        name, run.ShareOf(kCpuTime), other.ShareOf(kCpuTime)));
  if (run.job.labels().contains(kExitStatusLabel))
    comparison.add_warnings(absl::StrCat("The command of ", name,
                                         " failed, so it may have done only part of its work."));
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
    const double time_ns = (run == &a ? comparison.a() : comparison.b()).time_ns();
    const double each = run->Scale(
        comparison.basis() == v1::Comparison::WALL_TIME ? std::nullopt : std::optional(time_ns));
    for (const auto& [id, row] : run->rows) {
      if (!run->names.contains(id)) continue;
      const std::string& name = run->names.at(id);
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
  const bool has_range = request.has_a_range() || request.has_b_range();
  const bool by_rate = has_range || !RanToItsEnd(first) || !RanToItsEnd(second);
  std::array<Run, 2> runs;
  auto& [a, b] = runs;
  ASSIGN_OR_RETURN(a, has_range ? Run::Stretch(store, first, "a_range", request.a_range())
                                : Run::Whole(store, first));
  ASSIGN_OR_RETURN(b, has_range ? Run::Stretch(store, second, "b_range", request.b_range())
                                : Run::Whole(store, second));
  v1::Comparison comparison;
  for (const auto& [run, side, name] :
       {std::tuple(&a, comparison.mutable_a(), "A"), {&b, comparison.mutable_b(), "B"}}) {
    *side->mutable_job() = run->job;
    *side->mutable_range() = run->range;
    if (has_range || !by_rate) continue;
    RETURN_IF_ERROR(run->FindBeats(store));
    if (!RanToItsEnd(run->job))
      comparison.add_warnings(absl::StrCat(
          name,
          " did not finish, or has not yet, so wall times do not compare. Its figures take "
          "in all its time so far, with its start-up and any hang."));
  }
  NameRows(runs);
  if (by_rate) {
    TimeBySteps(runs, comparison);
  } else {
    SetBasis(v1::Comparison::WALL_TIME, static_cast<double>(first.duration_ns()),
             static_cast<double>(second.duration_ns()), comparison);
  }
  comparison.set_verdict(VerdictOf(comparison));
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
