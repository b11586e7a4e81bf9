// `ranktap-agent observe`: finds the ranks that a request names on this node, and starts an agent
// for each launch of them. main.cc calls it.

#pragma once

#include "client/agent/observe_request.h"
#include "core/config/settings.h"

namespace ranktap::agent {

// Answers on stdout. The agents are its children, and it waits for them only in a Slurm step. The
// process must have no other thread.
void Observe(const ObserveRequest& request, const Settings& settings);

}  // namespace ranktap::agent
