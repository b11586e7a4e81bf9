// What holds for all threads of a rank: the open epochs, and the profilers with their gauges. The
// region API changes it, and each thread's RegionStack follows it.
//
//   any thread --- writes ---> ProcessState
//       |                           ^
//       | then TellAllThreads()     | reads, at its next region or MPI call
//       v                           |
//   each Thread's slow_ flags ---> that thread's RegionStack

#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "client/record/gauges.h"
#include "client/record/overflow.h"
#include "client/record/thread_records.h"

namespace ranktap::record {

// How an end fitted what was open.
enum class Fit : uint8_t { kInnermost, kOuter, kNone };

// The open epochs, outermost first.
struct Epochs {
  static constexpr int kMaxDepth = 8;

  struct Epoch {
    uint64_t hash;    // Of the name as it was given.
    uint64_t path;    // Of the names so far.
    uint64_t serial;  // Tells one visit from the next.
    segment::Offset name;
  };

  std::array<Epoch, kMaxDepth> open{};
  int depth = 0;
};

// Any thread may change this state. The others are told, and catch up at their next region or MPI
// call.
class ProcessState {
 public:
  explicit ProcessState(Arena& arena) : arena_(arena) {}

  Arena& arena() const { return arena_; }

  // `records` is the calling thread's.
  void BeginEpoch(ThreadRecords& records, std::string_view name);
  Fit EndEpoch(ThreadRecords& records, std::string_view name);
  // Changes when epochs() does.
  uint64_t epochs_version() const { return epochs_version_; }
  Epochs epochs() const;

  // The one of this name, or else of "(other)" if there is no room. Zero if there is none even so.
  segment::Offset ProfilerNamed(ThreadRecords& records, std::string_view name);
  // How many handles the program has of it. Zero is not a profiler here.
  std::atomic<int>& HandlesOf(segment::Offset profiler) {
    return arena_.At<Profiler>(profiler)->handles;
  }
  // Zero is the default profiler.
  SharedGaugeChoice& GaugesOf(segment::Offset profiler) {
    return profiler == 0 ? default_gauges_ : arena_.At<Profiler>(profiler)->gauges;
  }

 private:
  static constexpr int kMostEpochs = 100;  // Each has its own copy of every record.
  static constexpr uint64_t kMostEpochMarks = 2000;

  struct Profiler : segment::Profiler {
    uint64_t hash;
    segment::Offset previous;
    SharedGaugeChoice gauges;
    std::atomic<int> handles;
  };

  void Announce(ThreadRecords& records, segment::Occasion occasion, segment::Offset name);

  Arena& arena_;
  SharedGaugeChoice default_gauges_;
  std::atomic<uint64_t> epochs_version_{0};

  mutable std::mutex mutex_;  // For all below.
  Epochs epochs_;
  Overflow too_deep_;
  std::array<uint64_t, kMostEpochs> epoch_paths_{};
  segment::Offset newest_profiler_ = 0;
};

// Puts a moment on the timeline, memory allowing.
void AddMark(ThreadRecords& records, segment::Occasion occasion, segment::Offset text);

}  // namespace ranktap::record
