// The socket address at which our Slurm task epilog (epilog.cc) finds the agent's Listener. Slurm
// kills an agent within milliseconds of its node's last task, but first waits for each task's
// epilog. So our epilog waits for the agent, which it finds by the name of the job step.

#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>

namespace ranktap::agent {

// Abstract, and padded with zeros. Nothing outside a Slurm step.
inline std::optional<sockaddr_un> StepAddress() {
  const char* job = std::getenv("SLURM_JOB_ID");
  const char* step = std::getenv("SLURM_STEP_ID");
  const char* node = std::getenv("SLURMD_NODENAME");
  if (job == nullptr || step == nullptr || node == nullptr) return std::nullopt;
  sockaddr_un address{AF_UNIX};
  std::snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "ranktap-%u-%.20s.%.12s-%.48s",
                getuid(), job, step, node);
  return address;
}

}  // namespace ranktap::agent
