// What the segment holds so that an agent can tell whom a stuck rank waits for. The MPI wrappers
// write it, and the agent's Waits (client/agent/waits.h) reads it.
//
//   the rank writes                     into                   the agent learns
//   a blocking call's peer and tag  --> Call.partners      --> whom that call waits for
//   the handles of a wait or test   --> Thread.waited      --> which requests it waits for
//   a Pending for each request      --> Header.requests    --> whom each of those waits for
//   a Membership per communicator   --> Header.memberships --> which collective it has reached
//
// A rank stores its arguments as they are, with no look-up, and the agent makes sense of them. It
// does so only once the rank has stood still for a period, so the Posted words need no lock and no
// memory order. Samples are different: the ProgressWatch reads them while the rank runs.

#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace ranktap::segment {

// A word that its owner overwrites while the agent may be reading it.
template <class T>
class Posted {
 public:
  Posted() = default;
  constexpr Posted(T value) : value_(value) {}
  Posted(const Posted& other) : value_(T{other}) {}
  Posted& operator=(const Posted& other) {
    *this = T{other};
    return *this;
  }
  // Without it, the value would go through a temporary atomic, on the stack.
  Posted& operator=(T value) {
    value_.store(value, std::memory_order_relaxed);
    return *this;
  }
  operator T() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<T> value_{};
};

// What a call or a request waits for.
enum class Role : uint8_t {
  kUnknown,
  kSend,
  kReceive,
  kExchange,  // Both.
  kCollective,
  kRequests,  // Those in Thread.waited.
  kProbing,   // As kReceive, but it returns at once.
  kTesting,   // Any pending request, and it returns at once.
  kFinalize,
  kNothing,
  kTarget,  // The peer of `Partners.to`, in a window.
};

struct Envelope {
  void Set(int32_t new_peer, int32_t new_tag) {
    peer = new_peer;
    tag = new_tag;
  }

  Posted<int32_t> peer;
  Posted<int32_t> tag;
};

struct Partners {
  Posted<uint64_t> communicator;  // Its handle.
  Envelope to;
  Envelope from;
};

// The start of a value in the table of requests.
struct Pending {
  Partners partners;
  Posted<uint64_t> sequence;  // Of a collective.
  Posted<Role> role;
  Posted<bool> is_pending;
};

// A value in the table of communicators, files and windows. See v1::Standing::Membership.
struct Membership {
  Posted<uint64_t> id;  // Zero if the ranks cannot agree on one, or it has been freed.
  Posted<uint64_t> collectives;
  // The low half of the address of collective n's Call is at n modulo the size.
  std::array<Posted<uint32_t>, 4> calls;
  uint64_t next_sample;  // For the rank alone.
  Posted<int32_t> number;
  Posted<int32_t> size;
  Posted<int32_t> first_peer;  // The number of the rank that it knows as 0.
};

// The last that were freed. Their handles are reused at once, but others may still wait on them.
struct FreedMemberships {
  std::atomic<uint64_t> count{0};
  std::array<Membership, 64> ring;
};

inline constexpr uint64_t kWorldId = 1;

// The part of a table by handle that lies in the segment. A slot is a handle and then its value.
struct HandleLevels {
  struct Level {
    std::atomic<uint32_t> offset{0};  // Stored last.
    uint32_t slots = 0;
    uint32_t slot_bytes = 0;
  };

  std::array<Level, 3> levels;
  std::atomic<bool> has_private_levels{false};  // Some handles are not to be found here.
};

// The times of single collectives; see core/model/sampling.h. If the agent falls behind, some are
// lost.
struct Samples {
  struct Sample {
    std::atomic<uint64_t> serial;  // One more than its place in the order of taking; stored last.
    // Not relaxed: on a weaker processor they could then pass the writes and reads of `serial`.
    std::atomic<uint64_t> communicator;
    std::atomic<uint64_t> sequence;
    std::atomic<uint64_t> ticks;
    std::atomic<int32_t> size;
  };

  std::atomic<uint64_t> taken;
  std::array<Sample, 1024> ring;
};

// The values that this MPI gives to these constants.
struct Wildcards {
  int32_t any_source = 0;
  int32_t any_tag = 0;
  int32_t proc_null = 0;
};

}  // namespace ranktap::segment
