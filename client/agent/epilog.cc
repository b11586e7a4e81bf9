// task-epilog: Slurm runs it after each task. See step.h.

#include <fcntl.h>
#include <poll.h>

#include <cstring>

#include "client/agent/step.h"
#include "client/segment/layout.h"
#include "core/os/descriptor.h"
#include "core/os/variables.h"

namespace {

// Its ranks have waited a second for it already.
bool IsStopped(int connection) {
  ucred agent{};
  socklen_t size = sizeof agent;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &agent, &size);
  char text[512] = {};
  std::snprintf(text, sizeof text, "/proc/%d/stat", agent.pid);
  const ranktap::Descriptor stat(open(text, O_RDONLY | O_CLOEXEC));
  const char* after_name =
      read(*stat, text, sizeof text - 1) > 0 ? std::strrchr(text, ')') : nullptr;
  return after_name != nullptr && std::strncmp(after_name, ") T", 3) == 0;
}

}  // namespace

int main() {
  const auto address = ranktap::agent::StepAddress();
  const ranktap::Descriptor connection(
      socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const auto request = ranktap::segment::Request::kSave;
  if (address &&
      connect(*connection, reinterpret_cast<const sockaddr*>(&*address), sizeof *address) == 0 &&
      send(*connection, &request, 1, MSG_NOSIGNAL) == 1 && !IsStopped(*connection)) {
    pollfd hang_up{*connection, POLLIN, 0};
    poll(&hang_up, 1, 1000);
  }
  const char* users = std::getenv(ranktap::kTaskEpilogVariable);
  if (users != nullptr && *users != '\0') execl(users, users, nullptr);
  return 0;
}
