#pragma once

#include <atomic>
#include <cstdint>

#include "client/mpi/backend/library.h"

namespace ranktap::mpi::RANKTAP_MPI {

// What the wrappers need to know of a communicator. It is learnt without talking to other ranks,
// and kept as an attribute, so that it goes when the communicator does.
class Communicator {
 public:
  // After MPI_Init, before any other use.
  static void Prepare();

  // `handle` must be valid. The result lasts until the program frees it.
  [[gnu::always_inline]] static const Communicator& Of(MPI_Comm handle) {
    if (handle == world_handle_) [[likely]]
      return *world_;
    const Cached& cached = t_cache[SlotOf(handle)];
    // Relaxed: a thread can only hold a reused handle after synchronising with the one that made
    // it.
    const bool valid =
        cached.handle == handle && cached.generation == generation_.load(std::memory_order_relaxed);
    return valid ? *cached.communicator : Fetch(handle);
  }

  // The world rank of one of the `peers`, or -1 if it belongs to another world.
  int32_t WorldRank(int peer) const {
    return world_ranks_ != nullptr ? world_ranks_[peer] : first_ + peer * stride_;
  }

  int rank = 0;
  int size = 0;
  int peers = 0;  // The size of the group that it sends to: the remote one, if it has one.
  bool is_inter = false;

 private:
  struct Cached {
    MPI_Comm handle;
    uint64_t generation;
    const Communicator* communicator;
  };

  static size_t SlotOf(MPI_Comm handle) { return WordOf(handle) * 0x9e3779b97f4a7c15 >> 62; }
  [[gnu::cold]] static const Communicator& Fetch(MPI_Comm handle);
  static Communicator* Learn(MPI_Comm handle);
  static int Forget(MPI_Comm handle, int key, void* attribute, void* unused);
  void MapToWorld(MPI_Group group);

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Cached t_cache[4] = {};
  // Handles are reused at once, so freeing any communicator empties every thread's cache.
  static inline constinit std::atomic<uint64_t> generation_{1};

  static inline constinit MPI_Comm world_handle_{};
  static inline constinit const Communicator* world_ = nullptr;

  // Most groups are evenly spaced in the world, and need no table.
  int32_t first_ = -1;
  int32_t stride_ = 0;
  int32_t* world_ranks_ = nullptr;
};

}  // namespace ranktap::mpi::RANKTAP_MPI
