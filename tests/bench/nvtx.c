// Prints, for each round, the cost of an NVTX range over that of a region by name.

#include <nvtx3/nvToolsExt.h>
#include <ranktap.h>
#include <stdio.h>
#include <x86intrin.h>

int main(void) {
  enum { kRounds = 21, kVisits = 200000 };
  for (int round = 0; round < kRounds; ++round) {
    const unsigned long long start = __rdtsc();
    for (int i = 0; i < kVisits; ++i) ranktap_begin("solve"), ranktap_end("solve");
    const unsigned long long middle = __rdtsc();
    for (int i = 0; i < kVisits; ++i) nvtxRangePushA("solve"), nvtxRangePop();
    printf("%f\n", (double)(__rdtsc() - middle) / (double)(middle - start));
  }
  return 0;
}
