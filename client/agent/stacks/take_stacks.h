// Takes the stack of each thread of some ranks, once. The Inspector runs it in the background.

#pragma once

#include <vector>

#include "client/agent/stacks/stack_counts.h"
#include "client/agent/stacks/target.h"
#include "client/agent/stacks/unwinder.h"

namespace ranktap::agent {

// A running thread is caught by a perf event, and a blocked one is read where it lies, so neither
// notices. This waits up to a second for threads to get a core. With `may_stop`, see
// WhileStopped().
StackCounts TakeStacks(const std::vector<Target>& targets, bool may_stop, Unwinder& unwinder);

}  // namespace ranktap::agent
