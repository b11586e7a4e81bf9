// An observing agent's hold on one process. No other agent can have it meanwhile, and through it
// the process's library tells that it has begun to measure. See client/segment/observer.h.

#pragma once

#include <sys/socket.h>

#include <optional>

#include "client/segment/observer.h"
#include "core/os/descriptor.h"

namespace ranktap::agent {

class Claim {
 public:
  // Nothing if another agent has it.
  static std::optional<Claim> On(pid_t pid) {
    const sockaddr_un address = segment::ObserverAddress(pid);
    Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (bind(*socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(*socket, 4) != 0)
      return std::nullopt;
    return Claim(pid, std::move(socket));
  }

  pid_t pid() const { return pid_; }
  // Readable when IsDismissed() is worth asking.
  int descriptor() const { return *socket_; }

  // Whether the process, or one that it has started, has connected since the last call.
  bool IsDismissed() const {
    while (const Descriptor connection{accept4(*socket_, nullptr, nullptr, SOCK_CLOEXEC)}) {
      ucred peer{};
      socklen_t size = sizeof peer;
      if (getsockopt(*connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
          peer.uid == geteuid())
        return true;
    }
    return false;
  }

 private:
  Claim(pid_t pid, Descriptor socket) : pid_(pid), socket_(std::move(socket)) {}

  pid_t pid_;
  Descriptor socket_;
};

}  // namespace ranktap::agent
