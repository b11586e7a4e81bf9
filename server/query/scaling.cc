#include <algorithm>
#include <map>

#include "absl/strings/str_format.h"
#include "core/model/job_end.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/account.h"
#include "core/wire/context.h"
#include "core/wire/observed.h"
#include "server/query/queries.h"
#include "server/query/runs.h"

namespace ranktap::query {
namespace {

constexpr size_t kMostRuns = 64;
constexpr size_t kMostParts = 10;
constexpr double kGoodEfficiency = 0.7;

using Jobs = std::map<std::string, v1::Job>;  // By id.
using Part = v1::Scaling::Part;

absl::Status TooMany(const char* field) {
  return absl::InvalidArgumentError(
      absl::StrCat(field, ": a study takes at most ", kMostRuns, " runs"));
}

absl::StatusOr<Jobs> JobsAsked(store::Store& store, const v1::GetScalingRequest& request) {
  if (std::cmp_greater(request.jobs_size(), kMostRuns)) return TooMany("jobs");
  Jobs jobs;
  for (const std::string& name : request.jobs()) {
    ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, name, "jobs"));
    jobs[job.id()] = job;
  }
  v1::ListJobsRequest list;
  list.set_filter(request.filter());
  for (bool has_more = !request.filter().empty(); has_more; has_more = !list.page_token().empty()) {
    ASSIGN_OR_RETURN(const v1::ListJobsResponse page, ListJobs(store, list));
    for (const v1::Job& job : page.jobs()) {
      if (job.damage().empty()) jobs[job.id()] = job;
    }
    if (jobs.size() > kMostRuns) return TooMany("filter");
    list.set_page_token(page.next_page_token());
  }
  return jobs;
}

void LeaveOut(const v1::Job& job, const char* why, v1::Scaling& scaling) {
  scaling.add_warnings(absl::StrCat("Job ", job.id(), ", on ", Plural(job.ranks(), "rank"),
                                    ", is left out: ", why, "."));
}

// One that did not finish counts only where it is needed for its size.
absl::StatusOr<std::vector<Run>> UsableRuns(store::Store& store, const Jobs& jobs,
                                            v1::Scaling& scaling) {
  const auto has_failed = [](const v1::Job& job) {
    return job.labels().contains(kExitStatusLabel);
  };
  std::vector<Run> runs;
  for (const auto& [id, job] : jobs) {
    const auto stands_in = [&, ranks = job.ranks()](const auto& other) {
      return other.second.ranks() == ranks && RanToItsEnd(other.second) &&
             !has_failed(other.second);
    };
    if (has_failed(job)) {
      LeaveOut(job, "its command failed", scaling);
    } else if (job.duration_ns() == 0) {
      LeaveOut(job, "it has no figures", scaling);
    } else if (!RanToItsEnd(job) && std::ranges::any_of(jobs, stands_in)) {
      LeaveOut(job, "it has not finished", scaling);
    } else {
      ASSIGN_OR_RETURN(runs.emplace_back(), Run::Whole(store, job));
    }
  }
  return runs;
}

// For each run that is left.
absl::StatusOr<std::vector<double>> TimesOf(store::Store& store, std::vector<Run>& runs,
                                            v1::Scaling& scaling) {
  const auto is_cut = [](const Run& run) { return !RanToItsEnd(run.job); };
  const bool needs_step = std::ranges::any_of(runs, is_cut);
  for (Run& run : runs) RETURN_IF_ERROR(needs_step ? run.FindBeats(store) : absl::OkStatus());
  NameRows(runs);
  if (const std::optional<CommonStep> step = needs_step ? CommonStep::Of(runs) : std::nullopt) {
    scaling.set_step(step->name);
    scaling.add_warnings(absl::StrCat("Not all the runs finished, so times are for each ",
                                      step->name,
                                      step->is_guess ? ", which is a guess at their step." : "."));
    return step->time_ns;
  }
  std::vector<double> times;
  for (const Run& run : runs) {
    if (is_cut(run))
      LeaveOut(run.job, "it has not finished, and the runs have no step in common", scaling);
    if (!is_cut(run)) times.push_back(static_cast<double>(run.job.duration_ns()));
  }
  std::erase_if(runs, is_cut);
  return times;
}

// Returns the run that stands for each size.
std::vector<const Run*> AddSizes(const std::vector<Run>& runs, const std::vector<double>& times,
                                 v1::Scaling& scaling) {
  std::map<int, std::vector<std::pair<double, const Run*>>> by_ranks;
  for (size_t i = 0; i < runs.size(); ++i)
    by_ranks[runs[i].job.ranks()].emplace_back(times[i], &runs[i]);
  std::vector<const Run*> chosen;
  bool is_efficient = true;
  for (auto& [ranks, timed] : by_ranks) {
    std::ranges::sort(timed);
    const auto [time_ns, run] = timed[(timed.size() - 1) / 2];
    chosen.push_back(run);
    v1::Scaling::Size& size = *scaling.add_sizes();
    size.set_ranks(ranks);
    size.set_nodes(run->job.nodes());
    size.set_job(run->job.id());
    size.set_runs(static_cast<int>(timed.size()));
    size.set_time_ns(time_ns);
    const double growth = static_cast<double>(ranks) / scaling.sizes(0).ranks();
    size.set_speed_up(scaling.sizes(0).time_ns() / time_ns * (scaling.is_weak() ? growth : 1));
    size.set_efficiency(size.speed_up() / growth);
    is_efficient &= size.efficiency() >= kGoodEfficiency;
    if (is_efficient) scaling.set_efficient_ranks(ranks);
  }
  return chosen;
}

// Times by kind and name, and then by size.
class PartTimes {
 public:
  explicit PartTimes(const v1::Scaling& scaling) : scaling_(scaling) {}

  void Add(v1::Kind kind, const std::string& name, int size, double time_ns) {
    Part& part = parts_[{kind, name}];
    part.set_kind(kind);
    part.set_name(name);
    part.mutable_time_ns()->Resize(scaling_.sizes_size(), 0);
    part.mutable_time_ns()->at(size) += time_ns;
  }

  // Those that take half a per cent of the time at some size.
  void MoveTo(google::protobuf::RepeatedPtrField<Part>& list) {
    const int last = scaling_.sizes_size() - 1;
    const double ideal = scaling_.is_weak() ? 1
                                            : static_cast<double>(scaling_.sizes(0).ranks()) /
                                                  scaling_.sizes(last).ranks();
    std::vector<Part> kept;
    for (auto& [key, part] : parts_) {
      part.set_excess_ns(part.time_ns(last) - ideal * part.time_ns(0));
      bool matters = false;
      for (int i = 0; i <= last; ++i)
        matters |= 200 * part.time_ns(i) >= scaling_.sizes(i).time_ns();
      if (matters) kept.push_back(std::move(part));
    }
    std::ranges::stable_sort(kept, std::greater(), &Part::excess_ns);
    kept.resize(std::min(kept.size(), kMostParts));
    list.Add(kept.begin(), kept.end());
  }

 private:
  const v1::Scaling& scaling_;
  std::map<std::pair<v1::Kind, std::string>, Part> parts_;
};

void AddParts(const std::vector<const Run*>& runs, v1::Scaling& scaling) {
  PartTimes accounts(scaling);
  PartTimes rows(scaling);
  bool have_accounts = true;
  bool have_rows = true;
  for (int size = 0; size < scaling.sizes_size(); ++size) {
    const Run& run = *runs[size];
    const double time_ns = scaling.sizes(size).time_ns();
    const std::optional<Account> account = Account::Of(run.vitals);
    have_accounts &= account.has_value();
    have_rows &= !IsOnlyObserved(run.job);
    for (Account::Part part : Account::kParts) {
      if (account)
        accounts.Add(v1::KIND_UNSPECIFIED, Account::NamesOf(part).heading, size,
                     account->share(part) * time_ns);
    }
    const double each = run.Scale(scaling.step().empty() ? std::nullopt : std::optional(time_ns));
    for (const auto& [id, row] : run.rows) {
      if (run.names.contains(id) && run.paths.at(id).kind() != v1::KIND_SITE)
        rows.Add(run.paths.at(id).kind(), run.names.at(id), size, each * row.Number(kTime));
    }
  }
  if (have_accounts) accounts.MoveTo(*scaling.mutable_account());
  if (have_rows) rows.MoveTo(*scaling.mutable_parts());
}

void Warn(const std::vector<const Run*>& runs, v1::Scaling& scaling) {
  const auto differ = [&](auto of) {
    return std::ranges::any_of(runs,
                               [&](const Run* run) { return of(run->job) != of(runs[0]->job); });
  };
  if (!scaling.is_weak() && differ([](const v1::Job& job) { return job.program(); }))
    scaling.add_warnings(
        "The runs' programs or arguments differ. Strong scaling needs the same work in each.");
  if (differ([](const v1::Job& job) { return ContextOf(job, "threads_per_rank"); }))
    scaling.add_warnings(
        "The runs differ in their threads for each rank, and only ranks are counted here.");
  if (differ([](const v1::Job& job) { return ContextOf(job, "cpu_model"); }))
    scaling.add_warnings("The runs had different processors.");
  for (const Run* run : runs) {
    const std::string who = "The run on " + Plural(run->job.ranks(), "rank");
    if (run->ShareOf(kQueueTime) > 0.1)
      scaling.add_warnings(absl::StrCat(who, " waited for a core for ",
                                        FormatShare(run->ShareOf(kQueueTime), 1), " of its time."));
    if (IsOnlyObserved(run->job))
      scaling.add_warnings(who + " was only observed from outside, perhaps not from its start.");
  }
}

std::string VerdictOf(const v1::Scaling& scaling) {
  const v1::Scaling::Size& first = scaling.sizes(0);
  const v1::Scaling::Size& last = *scaling.sizes().rbegin();
  const std::string largest = Plural(last.ranks(), "rank");
  std::string text =
      absl::StrFormat("%s scaling from %s to %s: the speed-up is %.2f, and the efficiency %s. ",
                      scaling.is_weak() ? "Weak" : "Strong", FormatCount(first.ranks()), largest,
                      last.speed_up(), FormatShare(last.efficiency(), 1));
  text += scaling.efficient_ranks() == last.ranks() ? "It keeps 70% at every size that was run."
          : scaling.efficient_ranks() == first.ranks()
              ? "It falls below 70% already on " + Plural(scaling.sizes(1).ranks(), "rank") + "."
              : "It keeps 70% up to " + Plural(scaling.efficient_ranks(), "rank") + ".";
  // A program without regions has all its own work in one row, which says less than the account.
  const bool has_name = !scaling.parts().empty() && scaling.parts(0).name() != "(outside regions)";
  const auto& parts = has_name ? scaling.parts() : scaling.account();
  if (!parts.empty() && 20 * parts[0].excess_ns() > last.time_ns())
    absl::StrAppend(&text, " On ", largest, ", the most is lost in ",
                    has_name ? parts[0].name() : "the part \"" + parts[0].name() + "\"", ": ",
                    FormatTime(parts[0].excess_ns()), " of ", FormatTime(last.time_ns()), ".");
  return text;
}

}  // namespace

absl::StatusOr<v1::Scaling> GetScaling(store::Store& store, const v1::GetScalingRequest& request) {
  v1::Scaling scaling;
  scaling.set_is_weak(request.is_weak());
  ASSIGN_OR_RETURN(const Jobs jobs, JobsAsked(store, request));
  ASSIGN_OR_RETURN(std::vector<Run> runs, UsableRuns(store, jobs, scaling));
  ASSIGN_OR_RETURN(const std::vector<double> times, TimesOf(store, runs, scaling));
  const std::vector<const Run*> chosen = AddSizes(runs, times, scaling);
  if (chosen.size() < 2)
    return absl::InvalidArgumentError(
        absl::StrCat("jobs: a study needs runs on two or more numbers of ranks, and ",
                     jobs.empty()     ? "no job was given or meets the filter"
                     : chosen.empty() ? "none of these can be used"
                                      : "these are only on " + FormatCount(chosen[0]->job.ranks()),
                     scaling.warnings().empty() ? "" : ". " + scaling.warnings(0)));
  AddParts(chosen, scaling);
  Warn(chosen, scaling);
  scaling.set_verdict(VerdictOf(scaling));
  return scaling;
}

}  // namespace ranktap::query
