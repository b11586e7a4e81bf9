// How windows pass between an agent and the leader rank that carries them over MPI.
//
// The leaders of a job's nodes form a tree in which position p has the parent (p - 1) / kFanIn.
// A leader never looks inside what it carries.

#pragma once

#include <atomic>
#include <cstdint>

namespace ranktap::segment {

inline constexpr int kFanIn = 8;

// Empty, it is the filler's; full, the emptier's. Storing `size` with release hands it over.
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
