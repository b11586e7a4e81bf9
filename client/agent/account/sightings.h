// What looks at one rank have found in some time. RankLooks counts them, and a Ledger and a
// ThreadSource share the kernel's exact times out by them.

#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <string>

namespace ranktap::agent {

// Looks, by the name of a file or a function.
using Tally = std::map<std::string, double>;

inline double SumOf(const Tally& tally) {
  double sum = 0;
  for (const auto& [name, looks] : tally) sum += looks;
  return sum;
}

struct Sightings {
  void Add(const Sightings& later);
  // Leaves no looks.
  Sightings Take();

  // The main thread, when it was blocked.
  struct Blocked {
    double looks = 0;
    double in_mpi = 0;
    double on_gpu = 0;
    Tally files;
  } blocked;

  // The same, when it ran outside MPI.
  struct Running {
    double looks = 0;
    double spinning = 0;
    double on_gpu = 0;
    Tally files;
  } running;

  Tally mpi_files;  // When it was in one of MPI's file calls.
  // Where no capture may be taken, the files that moved while it ran.
  Tally moving_files;

  // Stretches that it spent wholly in one MPI call, or between two.
  struct Stretches {
    double all_ns = 0;
    double queued_ns = 0;
  } inside, outside;

  // The threads that share the rank's work, when the main one was outside MPI.
  struct Team {
    double looks = 0;
    std::array<Tally, 2> idle;  // Threads, by the function at work. See kInSerialCode.
  } team;

  // Other threads, when they ran.
  struct Worker {
    double looks = 0;
    double useful = 0;
  };
  std::map<pid_t, Worker> workers;

  // These are as of the latest look.
  int working_threads = 1;
  int team_size = 1;     // As many of them as it has cores for.
  std::string obstacle;  // Why a capture that was needed could not be taken, as a clause.
};

}  // namespace ranktap::agent
