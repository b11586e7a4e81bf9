#pragma once

#include <vector>

#include "client/agent/stacks/stack_counts.h"
#include "client/agent/stacks/target.h"
#include "client/agent/stacks/unwinder.h"

namespace ranktap::agent {

// Takes the stack of each thread of the targets, once. A running thread is caught by a perf event,
// and a blocked one is read where it lies, so neither notices. It waits up to a second for threads
// to get a core. With `may_stop`, see WhileStopped().
StackCounts TakeStacks(const std::vector<Target>& targets, bool may_stop, Unwinder& unwinder);

}  // namespace ranktap::agent
