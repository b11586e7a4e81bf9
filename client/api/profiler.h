// A program's way to ask about one profiler's regions, from inside the rank. The C API's calls in
// profiler_calls.cc use it.

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "client/api/summary.h"
#include "client/record/process_state.h"
#include "client/segment/reader.h"

namespace ranktap::api {

// A Profiler keeps its own baselines, so nothing that it does changes what the agent sees. Any
// thread may use it.
class Profiler {
 public:
  struct Traffic {
    Figures inside;
    Figures outside;
  };

  // `process_state` is null in a process that records nothing. `name` is empty for the default
  // profiler.
  Profiler(record::ProcessState* process_state, double nanoseconds_per_tick, std::string name)
      : process_state_(process_state),
        nanoseconds_per_tick_(nanoseconds_per_tick),
        name_(std::move(name)) {}

  // Since the last reset, with what has been merged in since.
  Regions Read() const;
  RegionSummary Summarize(int rank) const;
  void Merge(const Regions& other);
  // Extremes are shared by all profilers of a name.
  void Reset(bool with_extremes = true);
  // Since the last call.
  Traffic TakeTraffic();

 private:
  Regions ReadSegment() const;
  void ForgetExtremes() const;

  record::ProcessState* const process_state_;
  const double nanoseconds_per_tick_;
  const std::string name_;

  mutable std::mutex mutex_;
  Profile baseline_;
  Regions merged_;
  Traffic traffic_read_;
  std::unique_ptr<segment::LoneReader> traffic_reader_;
};

}  // namespace ranktap::api
