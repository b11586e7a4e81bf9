#include "client/record/agent_link.h"

#include <poll.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cinttypes>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "client/record/launcher.h"
#include "client/record/pages.h"
#include "client/record/spawn.h"
#include "client/segment/observer.h"
#include "core/model/hash.h"
#include "core/os/variables.h"

namespace ranktap::record {
namespace {

// Nonblocking, so that a stopped agent with a full backlog fails a connection rather than hold it.
Descriptor NewSocket() {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

bool SendDescriptor(int connection, int descriptor) {
  auto request = segment::Request::kAttach;
  iovec data{&request, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {};
  msghdr message{nullptr, 0, &data, 1, control, sizeof control, 0};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_len = CMSG_LEN(sizeof descriptor);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  return sendmsg(connection, &message, MSG_NOSIGNAL) == 1;
}

}  // namespace

uint64_t NodeKey() {
  const char* name = std::getenv(kNodeVariable);
  utsname names{};
  uname(&names);
  return Hash(name != nullptr && *name != '\0' ? name : names.nodename);
}

void DismissObserver() {
  constexpr int kMostWrappers = 4;
  pid_t pid = getpid();
  for (int above = 0; above <= kMostWrappers && pid > 1; ++above, pid = ParentOf(pid)) {
    const sockaddr_un address = segment::ObserverAddress(pid);
    static_cast<void>(
        connect(*NewSocket(), reinterpret_cast<const sockaddr*>(&address), sizeof address));
  }
}

int AgentLink::Attach(uint64_t job_key, int memfd) {
  const char* home = std::getenv("RANKTAP_HOME");
  const uint64_t key = Mix(Mix(job_key, NodeKey()), Hash(home == nullptr ? "" : home));
  address_.sun_family = AF_UNIX;
  address_size_ = offsetof(sockaddr_un, sun_path) + 1 +
                  std::snprintf(address_.sun_path + 1, sizeof address_.sun_path - 1,
                                "ranktap-%u-%u-%016" PRIx64, segment::kVersion, getuid(), key);

  // Whoever binds the name starts the agent. The others may come between its bind and its listen.
  int error = 0;
  for (int attempt = 0; attempt < 200; ++attempt, usleep(1000)) {
    const Descriptor listener = NewSocket();
    const bool first =
        bind(*listener, reinterpret_cast<const sockaddr*>(&address_), address_size_) == 0 &&
        listen(*listener, SOMAXCONN) == 0;
    const Descriptor connection = Connect();
    if (connection && SendDescriptor(*connection, memfd)) {
      error = first ? SpawnAgent(*listener, job_key) : 0;
      attached_ = error == 0;
      break;
    }
    error = errno;
  }
  return error;
}

void AgentLink::Tell(segment::Request request) {
  if (!attached_) return;
  const ErrnoKeeper keeper;
  const Descriptor connection = Connect();
  if (!connection || send(*connection, &request, 1, MSG_NOSIGNAL) != 1) return;
  if (request != segment::Request::kSave || !worth_waiting_for_) return;
  pollfd hang_up{*connection, POLLIN, 0};
  // In slices, since the program's own timers may interrupt each.
  const uint64_t deadline = segment::MonotonicNanoseconds() + 1'000'000'000;
  while (worth_waiting_for_ && poll(&hang_up, 1, 100) <= 0) {
    worth_waiting_for_ = segment::MonotonicNanoseconds() < deadline;
  }
}

// An abstract socket has no permissions, so another user could be listening.
Descriptor AgentLink::Connect() const {
  Descriptor connection = NewSocket();
  ucred listener{};
  socklen_t size = sizeof listener;
  if (connect(*connection, reinterpret_cast<const sockaddr*>(&address_), address_size_) != 0 ||
      getsockopt(*connection, SOL_SOCKET, SO_PEERCRED, &listener, &size) != 0) {
    return Descriptor();
  }
  errno = EPERM;
  return listener.uid == geteuid() ? std::move(connection) : Descriptor();
}

}  // namespace ranktap::record
