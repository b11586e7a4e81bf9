// Starts ranktap-agent from inside a rank. AgentLink does so if the node has no agent yet.

#pragma once

#include <cstdint>

namespace ranktap::record {

// Starts the agent that is installed beside this library, to serve `listener` for the job known by
// `job_key`. The program cannot tell: it gets no child, no SIGCHLD and no call of its fork
// handlers. Returns zero or an errno.
int SpawnAgent(int listener, uint64_t job_key);

}  // namespace ranktap::record
