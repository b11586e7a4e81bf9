// The agent's end of the socket on which ranks hand over their segments and make requests. The
// Agent owns one.

#pragma once

#include <sys/types.h>

#include <vector>

#include "client/segment/layout.h"
#include "core/os/descriptor.h"

namespace ranktap::agent {

// Takes requests from the ranks of our own user, and never waits for one.
class Listener {
 public:
  struct Message {
    segment::Request request{};
    pid_t pid = 0;
    Descriptor memfd;       // For kAttach.
    Descriptor connection;  // A rank that waits goes on when this closes.
  };

  // In a Slurm step it listens for the task epilog too. With no socket, it never hears anything.
  explicit Listener(Descriptor socket);

  // What has arrived, in order.
  std::vector<Message> Receive();
  // One of these becomes readable when more has.
  std::vector<int> descriptors() const;

  // Refuses ranks from now on. Those that got in before are still received.
  void StopListening();

 private:
  void AcceptAll(int socket);

  std::vector<Descriptor> sockets_;
  bool stopping_ = false;
  std::vector<Message> silent_;  // Connected, and yet to speak.
};

}  // namespace ranktap::agent
