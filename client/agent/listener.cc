#include "client/agent/listener.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <utility>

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

std::vector<Listener::Message> Listener::Receive() {
  while (Descriptor connection{accept4(*socket_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    ucred peer{};
    socklen_t size = sizeof peer;
    // A process in a namespace that we cannot see has the id zero, and cannot be watched.
    if (getsockopt(*connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.uid == geteuid() && peer.pid != 0) {
      silent_.push_back({.pid = peer.pid, .connection = std::move(connection)});
    }
  }
  if (stopping_) socket_ = Descriptor();  // Frees the name for another agent.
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
  std::vector<int> descriptors = {*socket_};
  for (const Message& message : silent_) descriptors.push_back(*message.connection);
  return descriptors;
}

void Listener::StopListening() {
  shutdown(*socket_, SHUT_RDWR);
  stopping_ = true;
}

}  // namespace ranktap::agent
