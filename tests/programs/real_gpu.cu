// Uses the first GPU for some seconds, and prints the share of that time that it spent in
// cudaDeviceSynchronize. tools/check-gpu runs it.
//   real_gpu idle|busy|synchronising SECONDS

#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

static double Now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

__global__ void Spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

static void Check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

int main(int, char** argv) {
  const std::string way = argv[1];
  void* memory = nullptr;
  Check(cudaMalloc(&memory, 1 << 30));
  const double start = Now();
  double waited = 0;
  double kernel_seconds = 0;
  while (Now() - start < std::atof(argv[2])) {
    nvtxRangePushA("step");
    const double launched = Now();
    if (way != "idle") Spin<<<1, 1>>>(30'000'000);
    // Once it knows how long a kernel takes, the busy one computes beside it.
    while (Now() - launched < (way == "idle" ? 0.02 : way == "busy" ? 0.9 * kernel_seconds : 0)) continue;
    const double before = Now();
    Check(cudaDeviceSynchronize());
    waited += Now() - before;
    kernel_seconds = Now() - launched;
    nvtxRangePop();
  }
  std::printf("%f\n", waited / (Now() - start));
}
