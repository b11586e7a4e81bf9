// The scorecard of diagnosis: one table of faults and of healthy habits, each with its truth, and
// the circumstances that they are crossed with. The Simulation plays them, and Score() marks them.

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/metrics.h"
#include "ranktap/v1/diagnosis.pb.h"

namespace ranktap::scorecard {

// What happens to real jobs. Times are in seconds from the job's start, and a period is one.
struct Circumstances {
  static Circumstances Draw(uint64_t seed, int most_ranks);
  std::string Describe() const;
  double stall_after() const { return std::max(8.0, 3 * turn); }

  struct Stretch {
    bool Holds(double time) const { return time >= begin && time < end; }

    double begin = 0;
    double end = 0;
  };

  uint64_t seed = 0;
  int ranks = 0;
  int ranks_per_node = 0;
  double length = 0;
  double turn = 0;   // One turn of the program's loop, while all is well.
  double noise = 0;  // Of each rank's work in each turn, as a share of it.
  int culprit = 0;   // Never the last rank.
  Stretch fault;     // It may outlast the job.
  Stretch outage;    // Of the collector.
  Stretch suspension;
  double phase_change = 0;  // From then on, far more of each turn is communication.
  bool has_late_snapshots = false;
  bool has_threads = false;
};

// Each is a way of standing still.
enum class Hang : uint8_t { kNone, kAsleep, kCycle, kWrongCall, kFreed, kSkippedWrite, kPrinting };

// A node has one for each of its ranks.
enum class Gpu : uint8_t { kNone, kOwn, kFirst };

struct Case {
  struct Rank {
    double work = 1;  // In one turn, against a usual rank's.
    int role = 0;
    bool sleeps_between_polls = false;
    // More time outside MPI, in the same unit, and the part of the account that it is.
    double delay = 0;
    Metric delay_as = kSleepTime;
    // The share of its work in which only one of its four threads takes part.
    double alone = 0;
    Metric alone_as = kSerialIdleTime;
    // The GPU is busy while the rank waits for it.
    Gpu gpu = Gpu::kNone;
    const char* gpu_slowed_by = nullptr;
  };

  const char* name;
  // What one rank does while the fault holds, or does not.
  Rank (*rank)(const Circumstances& job, int rank, bool is_faulty);
  Hang hang = Hang::kNone;

  // The truth. A healthy habit has no kind.
  v1::Finding::Kind kind = v1::Finding::KIND_UNSPECIFIED;
  bool (*is_blamed)(const Circumstances& job, int rank) = nullptr;
  const char* place = "";  // The finding's text must have it.
  int least_ranks = 2;
  // A second finding that is true of it too.
  v1::Finding::Kind also = v1::Finding::KIND_UNSPECIFIED;
  bool lasts_throughout = false;
};

std::span<const Case> Faults();
std::span<const Case> Habits();

}  // namespace ranktap::scorecard
