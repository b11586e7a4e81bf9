#include "tests/scorecard/score.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/wire/finding.h"
#include "server/ingest/examiner.h"
#include "tests/scorecard/simulation.h"

namespace ranktap::scorecard {
namespace {

using v1::Finding;

double Seconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

class Collector {
 public:
  void Take(std::span<v1::Delivery> deliveries, double now) {
    const absl::Status status = store_->Transact([&](store::Tables& tables) {
      ingest::Batch batch(tables);
      for (v1::Delivery& delivery : deliveries) {
        ingest::Arrival arrival{kJobId, std::move(delivery),
                                absl::UnixEpoch() + absl::Seconds(now)};
        if (absl::Status added = batch.Add(arrival); !added.ok()) return added;
      }
      batch.Finish();
      ingest::ExamineAtOnce(tables, kJobId);
      job = tables.GetJob(kJobId).value_or(v1::Job());
      diagnosis = tables.GetDiagnosis(kJobId);
      return absl::OkStatus();
    });
    if (!status.ok()) std::abort();
  }

  v1::Job job;
  v1::Diagnosis diagnosis;

 private:
  const std::unique_ptr<store::Store> store_ = store::Store::Open(":memory:").value();
};

// The all-clear stands only with no finding, and one that holds on a running job must lead.
bool Agree(const v1::Job& job, const v1::Diagnosis& diagnosis) {
  const std::string& verdict = job.verdict();
  if (job.is_suspended()) return verdict.starts_with("Suspended");
  const auto& findings = diagnosis.findings();
  if (findings.empty())
    return absl::StrContains(verdict, "Mostly") || verdict.starts_with("Too early");
  if (absl::StrContains(verdict, "no rank holds the others up")) return false;
  const auto holds = [](const Finding& finding) { return finding.end_ns() == 0; };
  const auto is_quoted = [&](const Finding& finding) {
    return holds(finding) && absl::StrContains(verdict, finding.text().substr(1, 20));
  };
  if (job.state() != v1::Job::RUNNING) return true;
  return std::ranges::any_of(findings, holds) ? std::ranges::any_of(findings, is_quoted)
                                              : absl::StrContains(verdict, "Mostly");
}

bool IsTheFault(const Finding& finding, const Case& played, const Circumstances& job) {
  std::vector<int> blamed;
  for (int rank = 0; rank < job.ranks; ++rank) {
    if (played.is_blamed(job, rank)) blamed.push_back(rank);
  }
  // Where nobody stands apart, no line divides the heavy ranks from the rest.
  const bool is_spread = std::string_view(played.place) == "no outlier";
  return finding.kind() == played.kind && absl::StrContains(finding.text(), played.place) &&
         (is_spread ? std::ranges::includes(blamed, finding.ranks()) &&
                          std::ranges::count(finding.ranks(), job.ranks - 1) == 1
                    : std::ranges::equal(finding.ranks(), blamed));
}

bool IsOnTime(const Finding& finding, const Case& played, const Circumstances& job,
              Circumstances::Stretch truth) {
  // The pace is known only to within a turn, and a slow turn is three times as long.
  const double step =
      played.kind == Finding::SLOWDOWN && job.length > store::kLeastStepsKept ? 8 : 1;
  const double slack = 2 * step + (played.hang == Hang::kNone && job.turn >= 1 ? 3 * job.turn : 0);
  // Nothing happens in a suspension, so any time in it is as good as another.
  const auto running = [&](double time) {
    return time -
           (std::clamp(time, job.suspension.begin, job.suspension.end) - job.suspension.begin);
  };
  const auto is_near = [&](double found, double real) {
    return std::abs(running(found) - running(real)) <= slack;
  };
  return is_near(Seconds(finding.begin_ns()), truth.begin) &&
         is_near(finding.end_ns() == 0 ? job.length : Seconds(finding.end_ns()),
                 truth.end == 0 ? job.length : truth.end);
}

}  // namespace

Mark Score(const Case& played, uint64_t seed, int most_ranks) {
  Circumstances job = Circumstances::Draw(seed, most_ranks);
  for (uint64_t other = seed; job.ranks < played.least_ranks;)
    job = Circumstances::Draw(other += 1'000'003, most_ranks);
  const bool is_healthy = played.kind == Finding::KIND_UNSPECIFIED;
  Mark mark{.story = absl::StrCat(played.name, "; ", job.Describe(), "\n")};
  Collector collector;
  std::set<int> shown;
  const auto look = [&] {
    for (const Finding& finding : collector.diagnosis.findings()) {
      if (shown.insert(finding.id()).second)
        absl::StrAppend(&mark.story, "  at ", collector.job.periods(), ": ", finding.id(), " ",
                        finding.text(), "\n");
    }
    if (Agree(collector.job, collector.diagnosis)) return;
    ++mark.false_verdicts;
    absl::StrAppend(&mark.story, "  at ", collector.job.periods(),
                    ", verdict: ", collector.job.verdict(), "\n");
  };

  Simulation simulation(played, job);
  std::vector<std::vector<v1::Delivery>> journals;  // By node.
  while (!simulation.has_ended()) {
    std::vector<v1::Delivery> deliveries = simulation.NextPeriod();
    journals.resize(deliveries.size());
    if (job.outage.Holds(simulation.now())) {
      for (size_t node = 0; node < journals.size(); ++node)
        journals[node].push_back(std::move(deliveries[node]));
      continue;
    }
    // The journals are read one after another.
    for (size_t node = 0; node < journals.size() && !journals[node].empty(); ++node) {
      collector.Take(journals[node], simulation.now());
      journals[node].clear();
      look();
    }
    collector.Take(deliveries, simulation.now());
    look();
  }

  for (const Finding& finding : collector.diagnosis.findings()) {
    absl::StrAppend(&mark.story, "  in the end: ", finding.id(), " ", KindOf(finding), " ",
                    Seconds(finding.begin_ns()), "-", Seconds(finding.end_ns()), " ",
                    finding.text(), "\n");
    if (finding.kind() == played.also) continue;
    if (is_healthy || mark.is_found || !IsTheFault(finding, played, job)) {
      ++mark.false_findings;
      continue;
    }
    mark.is_found = true;
    mark.is_on_time =
        IsOnTime(finding, played, job,
                 played.lasts_throughout ? Circumstances::Stretch() : simulation.truth());
  }
  if (is_healthy) mark.false_findings = static_cast<int>(shown.size());
  absl::StrAppend(&mark.story, "  the truth: ", simulation.truth().begin, "-",
                  simulation.truth().end, "\n");
  return mark;
}

}  // namespace ranktap::scorecard
