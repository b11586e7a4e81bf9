// A table with a value for each MPI handle, without a lock. The back ends keep what they know of
// requests and communicators in such tables.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "client/record/arena.h"
#include "client/record/pages.h"

namespace ranktap::mpi {

// A value starts as zero bytes.
//
// MPI lets one thread at a time use a handle, and that thread owns its value. Handles are never
// removed, which is what makes this simple: MPI reuses them, so there are only about as many as
// the program ever has at once.
template <class Value>
class HandleTable {
 public:
  // Before any use: puts the first levels in the segment, and lists them in `shared`. If a handle
  // ever goes elsewhere, it sets `has_spilled`, unless that is null or set already.
  void Share(record::Arena& arena, segment::HandleLevels& shared, bool* has_spilled = nullptr) {
    has_spilled_ = has_spilled;
    arena_ = &arena;
    shared_ = &shared;
  }

  // Null if the handle has never been added.
  Value* Find(uint64_t handle) { return Search(handle, false); }
  // Null if there is no memory.
  Value* FindOrAdd(uint64_t handle) { return Search(handle, true); }

 private:
  struct Slot {
    std::atomic<uint64_t> handle;
    Value value;
  };

  // A handle that finds its neighbourhood full goes on to the next level, of four times the size.
  static constexpr int kLevels = 10;
  static constexpr int kFirstBits = 8;
  static constexpr int kNeighbourhood = 8;

  static size_t HomeOf(uint64_t handle, int bits) {
    return handle * 0x9e3779b97f4a7c15 >> (64 - bits);
  }

  // Acquire pairs with AddLevel. Handles are relaxed: whatever passed one between threads has
  // ordered its value too.
  Value* Search(uint64_t handle, bool add) {
    if (Slot* slots = levels_[0].load(std::memory_order_acquire)) [[likely]] {
      Slot& home = slots[HomeOf(handle, kFirstBits)];
      const uint64_t found = home.handle.load(std::memory_order_relaxed);
      if (found == handle) [[likely]]
        return &home.value;
      if (found == 0 && !add) return nullptr;
    }
    return SearchFurther(handle, add);
  }

  [[gnu::noinline]] Value* SearchFurther(uint64_t handle, bool add) {
    for (int level = 0, bits = kFirstBits; level < kLevels; ++level, bits += 2) {
      Slot* slots = levels_[level].load(std::memory_order_acquire);
      if (slots == nullptr && add) slots = AddLevel(level, bits);
      if (slots == nullptr) return nullptr;
      Slot* slot = slots + HomeOf(handle, bits);
      for (const Slot* end = slot + kNeighbourhood; slot != end; ++slot) {
        uint64_t found = slot->handle.load(std::memory_order_relaxed);
        if (found == 0 && !add) return nullptr;
        if ((found == 0 && slot->handle.compare_exchange_strong(found, handle)) || found == handle)
          return &slot->value;
      }
    }
    return nullptr;
  }

  Slot* AddLevel(int level, int bits) {
    const uint32_t slots = (1U << bits) + kNeighbourhood;
    const size_t bytes = slots * sizeof(Slot);
    const bool is_shared = shared_ != nullptr && level < std::ssize(shared_->levels);
    const segment::Offset offset =
        is_shared ? arena_->Allocate(bytes, record::Budget::kHandles) : 0;
    auto* ours =
        static_cast<Slot*>(offset != 0 ? arena_->At<void>(offset) : record::MapPages(bytes));
    Slot* theirs = nullptr;
    if (ours != nullptr && !levels_[level].compare_exchange_strong(theirs, ours)) {
      if (offset == 0) munmap(ours, bytes);
      return theirs;
    }
    if (offset == 0) {
      if (shared_ != nullptr) shared_->has_private_levels = true;
      if (has_spilled_ != nullptr && !*has_spilled_) *has_spilled_ = true;
      return ours;
    }
    shared_->levels[level].slots = slots;
    shared_->levels[level].slot_bytes = sizeof(Slot);
    shared_->levels[level].offset = offset;
    return ours;
  }

  std::atomic<Slot*> levels_[kLevels] = {};
  record::Arena* arena_ = nullptr;
  segment::HandleLevels* shared_ = nullptr;
  bool* has_spilled_ = nullptr;
};

}  // namespace ranktap::mpi
