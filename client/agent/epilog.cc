// task-epilog: Slurm runs it after each task. See step.h.

#include <poll.h>

#include "client/agent/step.h"
#include "client/segment/layout.h"
#include "core/descriptor.h"
#include "core/variables.h"

int main() {
  const auto address = ranktap::agent::StepAddress();
  const ranktap::Descriptor connection(
      socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const auto request = ranktap::segment::Request::kSave;
  if (address &&
      connect(*connection, reinterpret_cast<const sockaddr*>(&*address), sizeof *address) == 0 &&
      send(*connection, &request, 1, MSG_NOSIGNAL) == 1) {
    pollfd hang_up{*connection, POLLIN, 0};
    poll(&hang_up, 1, 1000);
  }
  const char* users = std::getenv(ranktap::kTaskEpilogVariable);
  if (users != nullptr && *users != '\0') execl(users, users, nullptr);
  return 0;
}
