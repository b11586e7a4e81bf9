// A hash table in which ThreadRecords finds one thread's records by key.

#pragma once

#include <cstdint>

namespace ranktap::record {

// An Index lives outside the segment, and only grows.
class Index {
 public:
  Index() = default;
  Index(const Index&) = delete;

  // Null if there is none.
  void* Find(uint64_t key) const {
    const Slot* slot = &slots_[HomeOf(key)];
    if (slot->key != key) [[unlikely]]
      slot = &SlotFor(key);
    return slot->record;
  }

  // Makes room for a few more. False if there is no memory for that.
  bool Reserve();
  // Needs Reserve() to have succeeded.
  void Add(uint64_t key, void* record);

 private:
  struct Slot {
    uint64_t key;
    void* record;
  };

  uint64_t HomeOf(uint64_t key) const { return key * 0x9e3779b97f4a7c15 >> shift_; }

  // The slot that holds the key, or the empty one where it belongs.
  Slot& SlotFor(uint64_t key) const {
    for (uint64_t at = HomeOf(key);; ++at) {
      Slot& slot = slots_[at & mask_];
      if (slot.key == key || slot.record == nullptr) return slot;
    }
  }

  static inline constinit Slot no_slots_[2] = {};

  Slot* slots_ = no_slots_;
  uint32_t mask_ = 1;
  uint32_t shift_ = 63;
  uint32_t size_ = 0;
};

}  // namespace ranktap::record
