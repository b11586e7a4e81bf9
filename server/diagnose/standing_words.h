// Puts ranks that stand still into words. It is the base of both searches for hangs: the exact one
// (stuck.cc), and the one for ranks that are only observed (observed_stall.cc).

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/diagnose/wait_states.h"

namespace ranktap::diagnose {

using Ranks = std::vector<int>;

Ranks Without(Ranks ranks, const Ranks& others);
Ranks Joined(Ranks ranks, const Ranks& others);

// What to try about a rank that others wait for, and that is stopped or outside MPI.
const char* AdviceOnAbsence(const v1::Standing& standing);

class StandingWords {
 protected:
  // `known` must outlive it.
  explicit StandingWords(const JobFacts& known) : known_(known), wait_states_(known) {}

  int64_t LongestIdle(const Ranks& ranks) const;
  // "computing in step/solve".
  std::string Doing(const v1::Standing& standing, bool with_offsets = false) const;
  // The ranks that are in the same place, the most first.
  std::vector<Ranks> Grouped(const Ranks& ranks) const;
  // " in MPI_Allreduce at cg.f90:88", or ", most of them in ...".
  std::string WhereMost(const Ranks& ranks) const;
  // Evidence: a line for each group of the job's ranks.
  std::vector<std::string> Groups() const;

  const JobFacts& known_;
  const WaitStates wait_states_;

 private:
  // " on the window of rank 3", or empty.
  std::string OnTarget(const v1::Standing& standing) const;
};

}  // namespace ranktap::diagnose
