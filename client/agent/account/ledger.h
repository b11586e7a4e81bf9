// Keeps one rank's account: splits its main thread's time outside MPI into parts. The kernel's
// counters say how long the thread ran, queued and was blocked. Looks say only how each of those
// divides, so their noise stays within it. An AccountSource has one.

#pragma once

#include <array>

#include "client/agent/account/sightings.h"
#include "core/model/figures.h"

namespace ranktap::agent {

// Of the main thread, in nanoseconds from any fixed moment.
struct Clocks {
  double time = 0;
  double in_mpi = 0;  // With its file calls.
  double in_mpi_files = 0;
  double polling = 0;
  double suspended = 0;
  double suspended_in_mpi = 0;
  double on_core = 0;
  double in_kernel = 0;
  double queued = 0;
  double usual_io = 0;  // What its reads and writes would take at most, if none blocked.
};

class Ledger {
 public:
  // `knows_mpi_exactly` unless the time in MPI is itself an estimate.
  Ledger(const Clocks& start, bool knows_mpi_exactly)
      : start_(start), last_(start), knows_mpi_exactly_(knows_mpi_exactly) {}

  // `seen` is since the last call.
  void Follow(const Clocks& now, const Sightings& seen);

  // Sets the parts, which never add up to more than the time.
  void Fill(Figures& totals) const;
  const Tally& file_ns() const { return file_ns_; }
  // On a core, outside MPI, and not spinning.
  double useful_ns() const { return useful_ns_; }

 private:
  enum Part : uint8_t { kFiles, kGpu, kSleep, kNoCore, kParts };

  void Remember(const Sightings& seen);
  double QueuedOutside(double queued, double awake_inside, double awake_outside) const;
  void AddFiles(const Tally& looks, double time);
  void Book(const Clocks& now, double length);

  const Clocks start_;
  Clocks last_;
  const bool knows_mpi_exactly_;
  Sightings recent_;  // Of each sort of look, those of the last stretch that had any.
  double looks_since_blocked_ = 0;
  double blocked_ns_ = 0;

  // A part is booked as soon as there is room for it beside the time in MPI.
  std::array<double, kParts> found_ = {};
  std::array<double, kParts> booked_ = {};
  double compute_ns_ = 0;
  double spinning_ns_ = 0;
  double useful_ns_ = 0;
  Tally file_ns_;
};

}  // namespace ranktap::agent
