#include "server/diagnose/waiting.h"

#include <algorithm>
#include <vector>

#include "core/model/path.h"
#include "core/model/sampling.h"
#include "core/wire/codec.h"

namespace ranktap::diagnose {

void AddSamples(const Summary& samples, v1::Diagnosis& diagnosis) {
  // The oldest beyond these have lost a rank's part for good.
  constexpr size_t kMostPartial = 4096;
  Summary all = DecodeSummary(diagnosis.partial_samples());
  all.Merge(samples);
  Summary partial;
  size_t left = all.rows().size();
  for (const auto& [key, sample] : all.rows()) {
    const Spread& time = sample[kTime];
    if (--left < kMostPartial && sample.ranks < sample[kCalls].max) partial[key] = sample;
    if (sample.ranks != sample[kCalls].max) continue;
    const auto weight = static_cast<double>(SampleWeight(key.index));
    diagnosis.set_samples(diagnosis.samples() + 1);
    diagnosis.set_sampled_ns(diagnosis.sampled_ns() + weight * static_cast<double>(time.total));
    (*diagnosis.mutable_charged_ns())[time.min_rank] +=
        weight * static_cast<double>(time.total - sample.ranks * time.min);
  }
  *diagnosis.mutable_partial_samples() = Encode(partial);
}

// The samples give the shares, and the exact total gives the scale.
std::optional<v1::Waiting> WaitingOf(const v1::Diagnosis& diagnosis, const Summary& functions,
                                     int ranks) {
  constexpr size_t kMostCharges = 10;
  if (diagnosis.sampled_ns() <= 0) return std::nullopt;
  double total = 0;
  for (const char* name : {"MPI_Barrier", "MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall"}) {
    if (const Spreads* function = functions.Find({PathId(0, PathKind::kFunction, name)}))
      total += static_cast<double>((*function)[kTime].total) / std::max(ranks, 1);
  }
  // Far more time than the samples stand for is in calls that have not ended, and is not split.
  total = std::min(total, 2 * diagnosis.sampled_ns() / std::max(ranks, 1));
  std::vector<std::pair<int64_t, int>> charges;
  v1::Waiting waiting;
  for (const auto& [rank, charged] : diagnosis.charged_ns()) {
    charges.emplace_back(-static_cast<int64_t>(total * charged / diagnosis.sampled_ns()), rank);
    waiting.set_waiting_ns(waiting.waiting_ns() - charges.back().first);
  }
  waiting.set_transfer_ns(std::max<int64_t>(static_cast<int64_t>(total) - waiting.waiting_ns(), 0));
  waiting.set_samples(diagnosis.samples());
  std::sort(charges.begin(), charges.end());
  charges.resize(std::min(charges.size(), kMostCharges));
  for (const auto& [negated, rank] : charges) {
    v1::Waiting::Charge& charge = *waiting.add_charges();
    charge.set_rank(rank);
    charge.set_waiting_ns(-negated);
  }
  return waiting;
}

}  // namespace ranktap::diagnose
