// The rule that finds ranks whose collective calls do not match. FindStuck() runs it before it
// looks for other hangs.
#pragma once

#include <vector>

#include "server/diagnose/wait_states.h"

namespace ranktap::diagnose {

struct Mismatches {
  Findings findings;
  std::vector<int> explained;  // The waiting ranks that they account for.
};

// Ranks that have begun different collectives in one place of a communicator's order, and ranks
// that wait for one in MPI_Finalize.
Mismatches FindMismatches(const JobFacts& known, const WaitStates& wait_states);

}  // namespace ranktap::diagnose
