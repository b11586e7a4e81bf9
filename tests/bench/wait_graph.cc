// Prints how many milliseconds it takes to diagnose made-up hangs of 100,000 ranks: a line for
// each.

#include <cstdio>

#include "absl/time/clock.h"
#include "server/diagnose/made_up_job.h"
#include "server/diagnose/stuck.h"

namespace ranktap::diagnose {
namespace {

constexpr int kRanks = 100'000;

void Time(const char* what, auto plant) {
  MadeUpJob job(kRanks);
  for (int rank = 0; rank < kRanks; ++rank) plant(job, rank);
  std::printf("%s:", what);
  for (int run = 0; run < 9; ++run) {
    const absl::Time start = absl::Now();
    if (FindStuck(job).size() != 1) std::abort();
    std::printf(" %f", absl::ToDoubleMilliseconds(absl::Now() - start));
  }
  std::printf("\n");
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
}
