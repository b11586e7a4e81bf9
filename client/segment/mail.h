// The mailboxes through which windows pass between an agent and its node's leader: the rank that
// carries them to other nodes over MPI. The agent's side is TreeLink, and the leader's is
// client/mpi/backend/tree.h.
//
//           child node                                  parent node
//   agent --> Mail.up --> leader == MPI ==> leader --> Mail.arrived[i] --> agent
//   fills                 empties           fills                          empties
//
// The leaders of a job's nodes form a tree in which position p has the parent (p - 1) / kFanIn. A
// leader never looks inside what it carries. It has no thread for this: the agent sets Header.bell,
// and the leader moves the mail during one of the program's own MPI calls.

#pragma once

#include <atomic>
#include <cstdint>

namespace ranktap::segment {

inline constexpr int kFanIn = 8;

// While `size` is zero, the mailbox belongs to the side that fills it; otherwise, to the side that
// empties it. Storing `size` with release hands it over.
struct Mailbox {
  static constexpr uint32_t kCapacity = 384 << 10;

  std::atomic<uint32_t> size;
  alignas(64) char bytes[kCapacity];
};

// At the end of every segment. Only a leader's is ever touched.
struct Mail {
  Mailbox up;               // The agent fills it, and the leader sends it to its parent.
  Mailbox arrived[kFanIn];  // The leader fills them from its children.
  Mailbox discarded;        // What the leader receives when MPI is ending.
};

}  // namespace ranktap::segment
