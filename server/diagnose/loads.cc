#include "server/diagnose/loads.h"

#include <algorithm>

#include "core/wire/finding.h"
#include "server/store/history.h"
#include "server/store/outline.h"

namespace ranktap::diagnose {

LoadStep LoadStep::Of(const v1::Job& job, store::Piece piece, const v1::Outline& outline) {
  LoadStep step = {piece.first_period() * job.period_ns(),
                   (piece.first_period() + store::SpanOf(piece.level)) * job.period_ns(),
                   {piece}};
  for (int ranks : outline.ranks()) {
    step.ranks += ranks;
    step.heaviest.push_back(ranks > 0 ? 1 : 0);
  }
  step.seconds = static_cast<double>(outline.time_ns()) / 1e9 / std::max(step.ranks, 1);
  step.mean = 1;
  for (Metric metric : {kMpiTime, kIoTime, kPollingTime}) {
    const v1::Outline::Vital* vital = store::FindVital(outline, metric);
    if (vital == nullptr) continue;
    step.mean -= vital->mean();
    for (int band = 0; band < outline.ranks_size(); ++band)
      step.heaviest[band] -= vital->least(band);
  }
  if (const auto* in_mpi = store::FindVital(outline, kMpiTime)) {
    step.least_in_mpi = 1;
    for (int band = 0; band < outline.ranks_size(); ++band) {
      if (outline.ranks(band) > 0)
        step.least_in_mpi = std::min<double>(step.least_in_mpi, in_mpi->least(band));
    }
  }
  if (const auto* queued = store::FindVital(outline, kQueueTime))
    step.queued = std::ranges::max(queued->most());
  for (Metric metric : {kIoTime, kFileTime}) {
    if (const auto* files = store::FindVital(outline, metric))
      step.in_files = std::max<double>(step.in_files, std::ranges::max(files->most()));
  }
  if (const auto* suspended = store::FindVital(outline, kSuspendedTime))
    step.suspended = suspended->mean();
  // Of a rank that is only observed, a move stands for a call.
  const auto* calls = store::FindVital(outline, kCalls);
  if (calls == nullptr) calls = store::FindVital(outline, kSeenMoves);
  if (calls != nullptr) {
    step.has_calls = step.all_call = true;
    for (int band = 0; band < outline.ranks_size(); ++band)
      step.all_call &= outline.ranks(band) == 0 || calls->least(band) > 0;
  }
  return step;
}

void LoadStep::Join(const LoadStep& later) {
  const double part = later.seconds / (seconds + later.seconds);
  const auto blend = [&](double& ours, double theirs) { ours += part * (theirs - ours); };
  blend(mean, later.mean);
  blend(least_in_mpi, later.least_in_mpi);
  blend(queued, later.queued);
  blend(in_files, later.in_files);
  for (size_t band = 0; band < std::min(heaviest.size(), later.heaviest.size()); ++band)
    blend(heaviest[band], later.heaviest[band]);
  end_ns = later.end_ns;
  pieces.insert(pieces.end(), later.pieces.begin(), later.pieces.end());
  seconds += later.seconds;
  has_calls |= later.has_calls;
  all_call |= later.all_call;
}

double LoadStep::Unevenness() const { return std::ranges::max(heaviest) - mean; }

std::vector<LoadStep> ReadLoads(store::Tables& tables, const v1::Job& job) {
  std::vector<LoadStep> steps;
  for (store::Piece piece : store::FinestPieces(tables, job)) {
    if (const std::optional<v1::Outline> outline =
            tables.GetOutline(job.id(), piece.level, piece.step))
      steps.push_back(LoadStep::Of(job, piece, *outline));
  }
  return steps;
}

LoadStep Joined(std::span<const LoadStep> steps) {
  LoadStep whole = steps.front();
  for (const LoadStep& step : steps.subspan(1)) whole.Join(step);
  return whole;
}

void KeepComparable(std::vector<LoadStep>& steps, const v1::Job& job,
                    const google::protobuf::RepeatedPtrField<v1::Finding>& findings) {
  // Ranks are missing if they report later on, or still run. Those that have ended are not.
  int expected = job.running_ranks();
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->ranks < expected) step->seconds = 0;
    expected = std::max(expected, step->ranks);
  }
  std::erase_if(steps, [&](const LoadStep& step) {
    const auto fills_much_of_it = [&](const v1::Finding& finding) {
      const int64_t end_ns = finding.end_ns() == 0 ? INT64_MAX : finding.end_ns();
      return IsHang(finding.kind()) &&
             20 * (std::min(end_ns, step.end_ns) - std::max(finding.begin_ns(), step.begin_ns)) >
                 step.end_ns - step.begin_ns;
    };
    return !(step.seconds > 0) || step.ranks == 0 || step.suspended > 0.05 ||
           std::ranges::any_of(findings, fills_much_of_it);
  });
  // Until the ranks next call MPI, this may be the start of a hang.
  while (!steps.empty() && !steps.back().has_calls && !steps.back().AllCompute()) steps.pop_back();
}

std::vector<LoadStep> JoinedIntoTurns(std::span<const LoadStep> steps) {
  std::vector<LoadStep> turns;
  for (size_t next = 0; next < steps.size();) {
    LoadStep& turn = turns.emplace_back(steps[next++]);
    if (!turn.AllCompute()) continue;
    while (next < steps.size() && steps[next].AllCompute()) turn.Join(steps[next++]);
    // Longer waits are judged on their own, so that they keep their times.
    const double most_seconds = 1.5 * turn.seconds;
    while (next < steps.size() && !steps[next].AllCompute() && !turn.all_call &&
           turn.seconds <= most_seconds)
      turn.Join(steps[next++]);
  }
  if (turns.size() > 1 && !turns.back().has_calls) turns.pop_back();
  return turns;
}

}  // namespace ranktap::diagnose
