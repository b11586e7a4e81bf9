// What the wrappers need to know of a communicator: its size, its ranks in the world, its
// neighbours and its label. The families (see family.h) look it up by handle.

#pragma once

#include <atomic>
#include <cstdint>

#include "client/mpi/backend/library.h"
#include "client/mpi/call.h"

namespace ranktap::mpi::RANKTAP_MPI {

// A rank's neighbours in a topology, in the order of their blocks.
struct Neighbours {
  bool Exists(int block) const { return block >= 64 || (missing >> block & 1) == 0; }

  int sources = 0;
  int destinations = 0;
  uint64_t missing = 0;  // A bit for each that lies beyond a grid's edge.
};

// A communicator is learnt at its first use, without talking to other ranks, and kept as an
// attribute, so that it goes when the communicator does.
class Communicator {
 public:
  // Before any other use, and again whenever MPI is opened after it was closed.
  static void Prepare();
  // After MPI_Init.
  static void MeetTheWorld();

  // `handle` must be valid. The result lasts until the program frees it.
  static Communicator& Of(MPI_Comm handle) {
    if (handle == world_handle_) [[likely]]
      return *world_;
    const Cached& cached = t_cache[SlotOf(handle)];
    const bool valid = cached.handle == handle && cached.generation == generation();
    return valid ? *cached.communicator : Fetch(handle);
  }

  // Changes when any handle comes to mean something else, since handles are reused at once.
  // Relaxed: a thread can only hold a reused one after synchronising with the thread that made it.
  static uint64_t generation() { return generation_.load(std::memory_order_relaxed); }

  // The world rank of one of the `peers`, or -1 if it belongs to another world.
  static int32_t WorldRank(MPI_Comm handle, int peer) {
    if (handle == world_handle_) [[likely]]
      return peer;
    Communicator& of = Of(handle);
    if (!of.is_mapped_.load(std::memory_order_acquire)) [[unlikely]]
      of.MapToWorld(handle);
    return of.world_ranks_ != nullptr ? of.world_ranks_[peer] : of.first_ + peer * of.stride_;
  }

  // Calls no MPI function, so it suits a communicator that is not ready yet.
  static void NoteOrigin(MPI_Comm handle, CallKey maker);
  static void Rename(MPI_Comm handle);

  // Keeps a communicator known while the program frees it: the program's own delete callbacks may
  // use it after ours has run.
  class Freeing {
   public:
    explicit Freeing(MPI_Comm handle);
    Freeing(const Freeing&) = delete;
    ~Freeing();

   private:
    friend Communicator;

    MPI_Comm handle_;
    Communicator* communicator_;
    Freeing* outer_;
    bool is_forgotten_ = false;
  };

  int rank = 0;
  int size = 0;
  int peers = 0;  // The size of the group that it sends to: the remote one, if it has one.
  bool is_inter = false;
  Neighbours neighbours;
  CommunicatorLabel label;

 private:
  struct Cached {
    MPI_Comm handle;
    uint64_t generation;
    Communicator* communicator;
  };

  static size_t SlotOf(MPI_Comm handle) { return WordOf(handle) * 0x9e3779b97f4a7c15 >> 62; }
  [[gnu::cold]] static Communicator& Fetch(MPI_Comm handle);
  static Communicator* Learn(MPI_Comm handle);
  static int Forget(MPI_Comm handle, int key, void* attribute, void* unused);
  static void Destroy(Communicator* communicator);
  void Label(MPI_Comm handle);
  // Only when first sent to: translating is quadratic in some MPIs.
  [[gnu::cold]] void MapToWorld(MPI_Comm handle);

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Cached t_cache[4] = {};

  static inline constinit std::atomic<uint64_t> generation_{1};
  static inline constinit MPI_Comm world_handle_{};
  static inline constinit Communicator* world_ = nullptr;

  CallKey maker_{};
  // Most groups are evenly spaced in the world, and need no table.
  std::atomic<bool> is_mapped_{false};
  int32_t first_ = -1;
  int32_t stride_ = 0;
  int32_t* world_ranks_ = nullptr;
};

}  // namespace ranktap::mpi::RANKTAP_MPI
