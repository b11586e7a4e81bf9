// Prints how many milliseconds it takes to diagnose made-up faults of 100,000 ranks: a line for
// each.

#include <cstdio>

#include "absl/time/clock.h"
#include "server/diagnose/made_up_job.h"
#include "server/diagnose/slow.h"
#include "server/diagnose/stuck.h"
#include "server/store/outline.h"

namespace ranktap::diagnose {
namespace {

constexpr int kRanks = 100'000;

void Time(const char* what, const JobFacts& job, Findings (*find)(const JobFacts&)) {
  std::printf("%s:", what);
  for (int run = 0; run < 9; ++run) {
    const absl::Time start = absl::Now();
    if (find(job).size() != 1) std::abort();
    std::printf(" %f", absl::ToDoubleMilliseconds(absl::Now() - start));
  }
  std::printf("\n");
}

void Time(const char* what, auto plant) {
  MadeUpJob job(kRanks);
  for (int rank = 0; rank < kRanks; ++rank) plant(job, rank);
  Time(what, job, FindStuck);
}

// In the latter half of 100 steps.
void TimeStraggler() {
  MadeUpJob job(kRanks);
  store::Vitals halves[2];
  for (int half : {0, 1}) {
    Profile vitals;
    for (int rank = 0; rank < kRanks; ++rank) {
      const uint64_t waited =
          (half == 0 || rank == 17 ? 100 : 700) * 1'000'000 + Mix(half, rank) % 10'000'000;
      vitals[{0, rank}] = {{kCalls, 1}, {kTime, kSecondNs}, {kMpiTime, waited}};
      *job.ranks[rank].mutable_totals() = Encode(vitals[{0, rank}]);
    }
    halves[half].Add(Encode(vitals));
    const v1::Outline outline = store::OutlineOf(halves[half], store::Bands::Of(job.job));
    for (int step = 0; step < 50; ++step)
      job.loads.push_back(LoadStep::Of(job.job, {0, 50 * half + step}, outline));
  }
  job.vitals_of = [&](std::span<const store::Piece> pieces) { return halves[pieces[0].step / 50]; };
  Time("a straggler", job, FindSlow);
}

}  // namespace
}  // namespace ranktap::diagnose

int main() {
  using namespace ranktap::diagnose;
  Time("a stall in a collective", [](MadeUpJob& job, int rank) {
    rank == 17 ? static_cast<void>(job.Stand(rank, MadeUpJob::Standing::SPINNING))
               : job.InCollective(rank);
  });
  Time("a deadlock in a ring of halos", [](MadeUpJob& job, int rank) { job.InHalo(rank, 17); });
  TimeStraggler();
}
