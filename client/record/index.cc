#include "client/record/index.h"

#include <algorithm>
#include <bit>
#include <span>

#include "client/record/pages.h"

namespace ranktap::record {

bool Index::Reserve() {
  if (size_ < mask_ / 2) return true;
  const std::span<Slot> old(slots_, mask_ + 1);
  const size_t slots = std::max<size_t>(2 * old.size(), 256);
  void* larger = MapPages(slots * sizeof(Slot));
  if (larger == nullptr) return false;
  slots_ = static_cast<Slot*>(larger);
  mask_ = slots - 1;
  shift_ = std::countl_zero<uint64_t>(mask_);
  for (const Slot& slot : old) {
    if (slot.record != nullptr) SlotFor(slot.key) = slot;
  }
  if (old.data() != no_slots_) munmap(old.data(), old.size_bytes());
  return true;
}

void Index::Add(uint64_t key, void* record) {
  SlotFor(key) = {key, record};
  ++size_;
}

}  // namespace ranktap::record
