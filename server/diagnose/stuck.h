// The rules on hangs, which explain why ranks have stopped making progress. Examine() runs them.
#pragma once

#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// The stalls, deadlocks, mismatches and long phases that hold now.
Findings FindStuck(const JobFacts& known);

}  // namespace ranktap::diagnose
