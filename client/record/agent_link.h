// The rank's way to its node's agent: an abstract Unix socket, which leaves nothing behind.
// process.cc uses it to hand over the segment and to tell the agent of the steps of the rank's
// life.

#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdint>

#include "client/segment/layout.h"
#include "core/os/descriptor.h"

namespace ranktap::record {

// A hash of the name of this rank's node.
uint64_t NodeKey();

// Tells an agent that observes this process from outside, or a wrapper that started it, that it
// need not.
void DismissObserver();

class AgentLink {
 public:
  // Hands the segment to the job's agent on this node, and starts one if there is none yet. Never
  // waits for it. Returns zero or an errno.
  int Attach(uint64_t job_key, int memfd);

  // Does nothing unless attached. For kSave it waits, a second at most, and only once in vain.
  void Tell(segment::Request request);

  bool attached() const { return attached_; }

 private:
  Descriptor Connect() const;

  sockaddr_un address_{};
  socklen_t address_size_ = 0;
  bool attached_ = false;
  bool worth_waiting_for_ = true;
};

}  // namespace ranktap::record
