// What a region's begin and end cost, in each way that a program can make them.

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <ranktap.hpp>
#include <string>
#include <thread>

#include "tests/bench/compare.h"

// From regions.f90.
extern "C" void visit_by_name(int times);
extern "C" void visit_by_handle(int times);

namespace ranktap::bench {
namespace {

void Visit(const char* name) {
  ranktap_begin(name);
  ranktap_end(name);
}

void Visit(const ranktap_name* handle) { const Scope scope(handle); }

void ByScope(benchmark::State& state) {
  Compare(
      state, 1.1, 1, [] {}, [] { RANKTAP_SCOPE("solve"); });
}

void ByName(benchmark::State& state) {
  Compare(
      state, 1.25, 1, [] {}, [] { Visit("solve"); });
}

void ByNameInBuffer(benchmark::State& state) {
  Compare(
      state, 1.25, 1, [] {}, [name = std::string("solve")] { Visit(name.c_str()); });
}

void InOwnProfiler(benchmark::State& state) {
  const Profiler profiler("library");
  Compare(
      state, 1.1, 1, [] {}, [handle = profiler.Intern("solve")] { Visit(handle); });
}

void FortranByHandle(benchmark::State& state) {
  Compare(
      state, 1.1, 20, [] {}, [] { visit_by_handle(20); });
}

void FortranByName(benchmark::State& state) {
  Compare(
      state, 1.25, 20, [] {}, [] { visit_by_name(20); });
}

// While another thread does the same.
template <void (*kWay)(benchmark::State&)>
void OnTwoThreads(benchmark::State& state) {
  std::atomic<bool> stop = false;
  std::thread other([&] {
    while (!stop) RANKTAP_SCOPE("solve");
  });
  kWay(state);
  stop = true;
  other.join();
}

// Each in turn, so that none is in the nearest cache.
template <bool kByHandle>
void Among10000(benchmark::State& state) {
  std::vector<std::string> names;
  std::vector<const ranktap_name*> handles;
  for (int i = 0; i < 10'000; ++i)
    Visit(handles.emplace_back(
        ranktap_intern(names.emplace_back("kernel " + std::to_string(i)).c_str())));
  size_t next = 0;
  Compare(
      state, kByHandle ? 1.1 : 1.25, 1, [] {},
      [&] {
        kByHandle ? Visit(handles[next]) : Visit(names[next].c_str());
        next = next + 1 == names.size() ? 0 : next + 1;
      });
}

// "NAME=LIBRARY", whose `void visit(int times)` begins and ends a region of another tool.
bool AddPeer(const std::string& given) {
  const size_t equals = given.find('=');
  void* library = dlopen(given.substr(equals + 1).c_str(), RTLD_NOW);
  if (library == nullptr) return std::fprintf(stderr, "%s\n", dlerror()), false;
  const auto visit = reinterpret_cast<void (*)(int)>(dlsym(library, "visit"));
  benchmark::RegisterBenchmark(("Peer " + given.substr(0, equals)).c_str(),
                               [=](benchmark::State& state) {
                                 Compare(
                                     state, 0, 20, [] {}, [=] { visit(20); });
                               });
  return visit != nullptr;
}

BENCHMARK(ByScope);
BENCHMARK(ByName);
BENCHMARK(ByNameInBuffer);
BENCHMARK(InOwnProfiler);
BENCHMARK(FortranByHandle);
BENCHMARK(FortranByName);
BENCHMARK(OnTwoThreads<ByScope>);
BENCHMARK(OnTwoThreads<ByName>);
BENCHMARK(Among10000<true>)->Name("ByHandleAmong10000");
BENCHMARK(Among10000<false>)->Name("ByNameAmong10000");

}  // namespace
}  // namespace ranktap::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (!std::all_of(argv + 1, argv + argc, ranktap::bench::AddPeer)) return 1;
  benchmark::RunSpecifiedBenchmarks();
}
