// A rank on a clock that the test moves, and the agent's view of it. The tests of Recorder,
// RegionStack and Profiler use it.

#pragma once

#include <atomic>
#include <initializer_list>
#include <string_view>

#include "client/record/pages.h"
#include "client/record/recorder.h"
#include "client/segment/reader.h"

namespace ranktap::record {

// In nanoseconds, for all ranks.
inline std::atomic<uint64_t> now{1000};

class TestRank {
 public:
  TestRank() { arena.header().main_thread = recorder.thread(); }
  TestRank(const TestRank&) = delete;
  ~TestRank() { munmap(memory, segment::kBytes); }

  void Begin(std::string_view name, segment::Offset profiler = 0) {
    recorder.regions.Begin(Label::Of(name, profiler));
  }
  Fit End(std::string_view name, segment::Offset profiler = 0) {
    return recorder.regions.End(Label::Of(name, profiler));
  }
  void Visit(std::string_view name, uint64_t time, segment::Offset profiler = 0) {
    Begin(name, profiler);
    now += time;
    End(name, profiler);
  }

  void BeginEpoch(std::string_view name) {
    process_state.BeginEpoch(recorder.records, name);
    recorder.regions.CatchUp();
  }
  Fit EndEpoch(std::string_view name) {
    const Fit fit = process_state.EndEpoch(recorder.records, name);
    recorder.regions.CatchUp();
    return fit;
  }

  void Send(uint64_t bytes, uint64_t time = 0) {
    CallRecord& call = recorder.AddCall(1, "MPI_Send", {"app", 0x10});
    call.calls.Add(1);
    call.ticks.Add(time);
    now += time;
    recorder.SendsTo(call, 1).bytes.Add(bytes);
    recorder.SendsTo(call, 1).messages.Add(1);
  }

  Figures Row(uint64_t path) {
    reader->Read(now);
    const Profile profile = reader->SumProfile();
    const Figures* figures = profile.Find({path});
    return figures == nullptr ? Figures{} : *figures;
  }

  Figures Region(std::initializer_list<const char*> names, uint64_t root = RootId()) {
    for (const char* name : names) root = PathId(root, PathKind::kRegion, name);
    return Row(root);
  }

  uint64_t CallsOfAllRows() {
    reader->Read(now);
    uint64_t calls = 0;
    for (const Figures& row : reader->SumRows()) calls += row[kCalls];
    return calls;
  }

  void* const memory = MapPages(segment::kBytes);
  Arena arena{memory, segment::Clock([] { return now.load(); })};
  ProcessState process_state{arena};
  Recorder& recorder = *Recorder::Make(process_state);
  segment::LoneReader reader{{memory, 1.0}};
};

}  // namespace ranktap::record
