#include "server/diagnose/verdict.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "core/wire/gpus.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/findings.h"

namespace ranktap::diagnose {
namespace {

using v1::Finding;

std::string Clause(const std::string& sentence) {
  std::string clause(absl::StripSuffix(sentence, "."));
  if (!clause.empty() && !clause.starts_with("GPU")) clause[0] = absl::ascii_tolower(clause[0]);
  return clause;
}

const char* HeadingOf(Finding::Kind kind) {
  switch (kind) {
    case Finding::STRAGGLER:
    case Finding::IMBALANCE:
      return "Unbalanced";
    case Finding::SLOWDOWN:
      return "Slowed down";
    case Finding::MEMORY:
      return "Running out of memory";
    case Finding::TIME_LIMIT:
      return "Running out of time";
    case Finding::BINDING:
      return "Short of cores";
    case Finding::FILE_IO:
      return "Slowed by files";
    case Finding::IDLE_THREADS:
      return "Idle threads";
    case Finding::IDLE_GPU:
      return "Idle GPUs";
    case Finding::SLOW_GPU:
      return "GPU trouble";
    case Finding::CRASH:
      return "Partly silent";
    default:
      return "Held up";
  }
}

// What it is, and what it costs.
std::string LeadOf(const JobFacts& known, const Finding& finding) {
  if (!IsHang(finding.kind())) {
    const bool has_detail = finding.kind() != Finding::CRASH && !IsForecast(finding.kind());
    return Clause(
        finding.text().substr(0, has_detail ? finding.text().rfind(": ") : std::string::npos));
  }
  return absl::StrCat(
      "ranks waited for ", FormatTime(finding.cost_ns()),
      finding.ranks().empty()
          ? ""
          : " because of " + Who(known, {finding.ranks().begin(), finding.ranks().end()}));
}

// Until that is a finding, the shares of time alone would read as if all were well.
std::string Standstill(const JobFacts& known) {
  int standing = 0;
  bool is_estimate = false;
  int64_t idle_ns = INT64_MAX;
  for (const Node& node : known.nodes) {
    for (const v1::Standing& each : node.heartbeat.standings()) {
      ++standing;
      is_estimate |= each.is_estimate();
      idle_ns = std::min(idle_ns, each.idle_ns());
    }
  }
  const v1::Job& job = known.job;
  if (job.state() != v1::Job::RUNNING || job.ranks() == 1 || standing == 0 || !HasEfficiency(job) ||
      standing < job.running_ranks() || idle_ns < 3 * kSecondNs)
    return "";
  return absl::StrCat("No rank has ", is_estimate ? "been seen to begin or end" : "begun or ended",
                      " an MPI call for ", FormatTime(idle_ns), ". ");
}

// " Its 4 GPUs are busy for 80% of the time.", or nothing.
std::string OfGpus(const JobFacts& known) {
  double busy = 0;
  int count = 0;
  for (const JobGpu& each : JobGpus::Of(known.ranks)) {
    busy += each.gpu.busy_share();
    count += each.gpu.has_busy_share() ? 1 : 0;
  }
  if (count == 0) return "";
  return absl::StrCat(count == known.job.gpus() ? " Its " : " Those of its ",
                      known.job.gpus() == 1
                          ? "GPU is"
                          : Plural(known.job.gpus(), "GPU") +
                                (count == known.job.gpus() ? " are" : " that tell it are"),
                      " busy for ", FormatShare(busy, count), " of the time.");
}

// For a job that neither hangs nor has died.
std::string OfSpeed(const JobFacts& known, const v1::Diagnosis& diagnosis, bool stands_still) {
  constexpr double kLeastShareOfRun = 0.05;
  const v1::Job& job = known.job;
  const bool runs = job.state() == v1::Job::RUNNING;
  Findings findings = Ranked(diagnosis);
  const bool is_clear = std::ranges::all_of(findings, [](const Finding& finding) {
    return finding.end_ns() != 0 &&
           (finding.kind() == Finding::LONG_PHASE || IsForecast(finding.kind()));
  });
  std::erase_if(findings, [](const Finding& finding) {
    return finding.kind() == Finding::LONG_PHASE ||
           (finding.end_ns() != 0 &&
            (IsForecast(finding.kind()) || finding.kind() == Finding::CRASH));
  });
  if (!runs) std::ranges::stable_sort(findings, std::greater(), &Finding::cost_ns);
  const auto matters = [&](const Finding& finding) {
    // An error costs no time that is known.
    return runs || (finding.kind() == Finding::SLOW_GPU && finding.cost_ns() == 0)
               ? finding.end_ns() == 0
               : static_cast<double>(finding.cost_ns()) >=
                     kLeastShareOfRun * static_cast<double>(job.duration_ns());
  };
  if (!findings.empty() && matters(findings[0])) {
    const auto second = std::ranges::find_if(findings, [&](const Finding& other) {
      // A rank that writes while the others wait is a straggler too.
      const bool repeats = findings[0].kind() == Finding::FILE_IO && IsUneven(other.kind()) &&
                           std::ranges::equal(other.ranks(), findings[0].ranks());
      return matters(other) && !repeats &&
             HeadingOf(other.kind()) != std::string_view(HeadingOf(findings[0].kind()));
    });
    return absl::StrCat(HeadingOf(findings[0].kind()), ": ", LeadOf(known, findings[0]),
                        second == findings.end() ? "" : "; and " + LeadOf(known, *second), ".");
  }
  // The history is of the same time on all ranks, which the totals of running ranks are not.
  const std::string spent = runs && !diagnosis.vitals().empty()
                                ? HowTimeIsSpent(job, Decode(diagnosis.vitals()))
                                : std::string(absl::StripSuffix(job.verdict(), "."));
  if (!findings.empty())
    return absl::StrCat(spent, "; for a while, ", LeadOf(known, findings[0]), ".");
  const bool is_even =
      diagnosis.is_even() && is_clear && !stands_still && spent.starts_with("Mostly");
  return spent + (is_even ? ", and no rank holds the others up." : ".") + OfGpus(known);
}

}  // namespace

std::string VerdictOf(const JobFacts& known, const v1::Diagnosis& diagnosis) {
  const v1::Job& job = known.job;
  if (job.is_suspended()) return "Suspended: all its ranks are stopped, or Slurm is stopping them.";
  const Finding* hang = OpenHang(diagnosis);
  if (job.state() == v1::Job::ABORTED) {
    // A hang says more than the signal that ended it, though less than a rank's own death.
    if (hang == nullptr || std::ranges::any_of(diagnosis.findings(), IsOwnCrash))
      return job.verdict();
    return absl::StrCat("Aborted while stuck: ", Clause(hang->text()), ".",
                        WhatIsMissing(job, known.ranks));
  }
  if (hang != nullptr)
    return absl::StrCat(job.state() == v1::Job::ENDED      ? "Ended while stuck: "
                        : job.state() == v1::Job::DETACHED ? "Detached while stuck: "
                                                           : "Stuck: ",
                        Clause(hang->text()), ".");
  const std::string standstill = Standstill(known);
  return standstill + OfSpeed(known, diagnosis, !standstill.empty());
}

}  // namespace ranktap::diagnose
