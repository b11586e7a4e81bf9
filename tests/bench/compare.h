// Costs in F: the cost of two bare clock reads in the same run.
//
// A machine's speed drifts, so each round times the clock, the bare work and the measured work one
// after another, and the result is the median of the rounds' ratios.

#pragma once

#include <benchmark/benchmark.h>
#include <x86intrin.h>

#include <algorithm>
#include <chrono>
#include <vector>

namespace ranktap::bench {

inline constexpr int kBatch = 2000;

template <class Work>
double NanosecondsFor(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kBatch; ++i) work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         kBatch;
}

inline double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// Reports what `measured` costs over `bare`, for each of the `calls` that it makes.
template <class Bare, class Measured>
void Compare(benchmark::State& state, double goal, int calls, Bare&& bare, Measured&& measured) {
  std::vector<double> floors;
  std::vector<double> ratios;
  for ([[maybe_unused]] auto round : state) {
    floors.push_back(NanosecondsFor([] {
      benchmark::DoNotOptimize(__rdtsc());
      benchmark::DoNotOptimize(__rdtsc());
    }));
    const double without = NanosecondsFor(bare);
    ratios.push_back((NanosecondsFor(measured) - without) / calls / floors.back());
  }
  state.counters["F_ns"] = Median(floors);
  state.counters["cost_F"] = Median(ratios);
  state.counters["goal_F"] = goal;
}

}  // namespace ranktap::bench
