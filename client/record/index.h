#pragma once

#include <cstdint>

#include "client/segment/layout.h"

namespace ranktap::record {

// Finds one thread's records by parent and key. It lives outside the segment, and only grows.
class Index {
 public:
  Index() = default;
  Index(const Index&) = delete;
  ~Index();

  // Zero if there is none.
  segment::Offset Find(segment::Offset parent, uint64_t key) const {
    const Slot& home = slots_[HomeOf(parent, key)];
    if (home.key == key && home.parent == parent) [[likely]]
      return home.record;
    return SlotFor(parent, key).record;
  }

  // Makes room for a few more. False if there is no memory for that.
  bool Reserve();
  // Needs Reserve() to have succeeded.
  void Add(segment::Offset parent, uint64_t key, segment::Offset record);

 private:
  struct Slot {
    uint64_t key;
    segment::Offset parent;
    segment::Offset record;
  };

  uint64_t HomeOf(segment::Offset parent, uint64_t key) const {
    return (key + (uint64_t{parent} << 20)) * 0x9e3779b97f4a7c15 >> shift_;
  }

  // The slot that holds the pair, or the empty one where it belongs.
  Slot& SlotFor(segment::Offset parent, uint64_t key) const {
    for (uint64_t at = HomeOf(parent, key);; ++at) {
      Slot& slot = slots_[at & mask_];
      if ((slot.key == key && slot.parent == parent) || slot.record == 0) [[likely]]
        return slot;
    }
  }

  static constexpr int kFirstBits = 8;

  Slot* slots_ = first_slots_;
  uint32_t mask_ = (1 << kFirstBits) - 1;
  uint32_t shift_ = 64 - kFirstBits;
  uint32_t size_ = 0;
  Slot first_slots_[1 << kFirstBits] = {};
};

}  // namespace ranktap::record
