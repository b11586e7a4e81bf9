// Finds a hang among ranks that are only observed from outside. Whom such a rank waits for is not
// known, so this goes by where each one stands. FindStuck() turns to it for such jobs.

#pragma once

#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Whether any rank has stood for the job's limit by an estimate alone.
bool RestsOnLooks(const JobFacts& known);

// Only a hang in MPI_Init gets a `stuck_ns`, and so can be killed.
Findings FindObservedStall(const JobFacts& known);

}  // namespace ranktap::diagnose
