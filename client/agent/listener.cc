#include "client/agent/listener.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "client/agent/step.h"

namespace ranktap::agent {
namespace {

// As recvmsg returns.
ssize_t ReadRequest(Listener::Message& message) {
  iovec data{&message.request, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{nullptr, 0, &data, 1, control, sizeof control, 0};
  const ssize_t size = recvmsg(*message.connection, &header, MSG_CMSG_CLOEXEC);
  const cmsghdr* rights = size == 1 ? CMSG_FIRSTHDR(&header) : nullptr;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    int memfd = -1;
    std::memcpy(&memfd, CMSG_DATA(rights), sizeof memfd);
    message.memfd = Descriptor(memfd);
  }
  return size;
}

}  // namespace

Listener::Listener(Descriptor socket) {
  if (!socket) return;
  fcntl(*socket, F_SETFD, FD_CLOEXEC);
  sockets_.push_back(std::move(socket));
  // Epilogs run one after another, so one place in the queue is enough. If we never take the first
  // from it, the rest are refused and do not wait.
  const auto address = StepAddress();
  Descriptor step(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (address && bind(*step, reinterpret_cast<const sockaddr*>(&*address), sizeof *address) == 0 &&
      listen(*step, 0) == 0) {
    sockets_.push_back(std::move(step));
  }
}

void Listener::AcceptAll(int socket) {
  while (Descriptor connection{accept4(socket, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    ucred peer{};
    socklen_t size = sizeof peer;
    // A process in a namespace that we cannot see has the id zero, and cannot be watched.
    if (getsockopt(*connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.uid == geteuid() && peer.pid != 0) {
      silent_.push_back({.pid = peer.pid, .connection = std::move(connection)});
    }
  }
}

std::vector<Listener::Message> Listener::Receive() {
  for (const Descriptor& socket : sockets_) AcceptAll(*socket);
  if (stopping_) sockets_.clear();  // Frees the name for another agent.
  std::vector<Message> messages;
  for (Message& message : std::exchange(silent_, {})) {
    const ssize_t size = ReadRequest(message);
    if (size == 1) {
      messages.push_back(std::move(message));
    } else if (size < 0 && errno == EAGAIN) {
      silent_.push_back(std::move(message));
    }
  }
  return messages;
}

std::vector<int> Listener::descriptors() const {
  std::vector<int> descriptors;
  descriptors.reserve(sockets_.size() + silent_.size());
  for (const Descriptor& socket : sockets_) descriptors.push_back(*socket);
  for (const Message& message : silent_) descriptors.push_back(*message.connection);
  return descriptors;
}

void Listener::StopListening() {
  for (const Descriptor& socket : sockets_) shutdown(*socket, SHUT_RDWR);
  stopping_ = true;
}

}  // namespace ranktap::agent
