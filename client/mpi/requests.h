#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "client/mpi/call.h"

namespace ranktap::mpi {

// What is remembered of a request between the calls that make, start and complete it.
struct Request {
  // What its status will tell.
  enum class Awaits : uint8_t { kNothing, kMessage };

  bool IsKnown() const { return active || persistent; }

  Traffic at_start;       // What each start of a persistent request moves.
  Call::Origin origin{};  // The call that is credited with what the status tells.
  Awaits awaits = Awaits::kNothing;
  bool active = false;
  bool persistent = false;
};

// The process's requests, by handle, without a lock.
//
// MPI lets one thread at a time use a request, and that thread owns its entry. Handles are never
// removed, which is what makes this simple: MPI reuses them, so there are only about as many as
// the program ever has at once.
class RequestTable {
 public:
  // Null if the handle has never been added.
  Request* Find(uint64_t handle) { return Search(handle, false); }
  // Null if there is no memory.
  Request* FindOrAdd(uint64_t handle) { return Search(handle, true); }

 private:
  struct Slot {
    std::atomic<uint64_t> handle;
    Request request;
  };

  // A handle that finds its neighbourhood full goes on to the next level, of four times the size.
  static constexpr int kLevels = 10;
  static constexpr int kFirstBits = 8;
  static constexpr int kNeighbourhood = 8;

  Request* Search(uint64_t handle, bool add) {
    const uint64_t hash = handle * 0x9e3779b97f4a7c15;
    for (int level = 0, bits = kFirstBits; level < kLevels; ++level, bits += 2) {
      Slot* slots = levels_[level].load(std::memory_order_acquire);  // Pairs with AddLevel.
      if (slots == nullptr && (!add || (slots = AddLevel(level, bits)) == nullptr)) return nullptr;
      Slot* slot = slots + (hash >> (64 - bits));
      for (const Slot* end = slot + kNeighbourhood; slot != end; ++slot) {
        // Relaxed: whatever passed the handle between threads has ordered the entry too.
        uint64_t found = slot->handle.load(std::memory_order_relaxed);
        if (found == handle) [[likely]]
          return &slot->request;
        if (found != 0) continue;
        if (!add) return nullptr;
        if (slot->handle.compare_exchange_strong(found, handle) || found == handle)
          return &slot->request;
      }
    }
    return nullptr;
  }

  [[gnu::cold]] Slot* AddLevel(int level, int bits);

  std::atomic<Slot*> levels_[kLevels] = {};
};

inline constinit RequestTable request_table;

}  // namespace ranktap::mpi
