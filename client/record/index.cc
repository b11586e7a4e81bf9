#include "client/record/index.h"

#include <span>

#include "client/record/pages.h"

namespace ranktap::record {

Index::~Index() {
  if (slots_ != first_slots_) munmap(slots_, (mask_ + 1) * sizeof(Slot));
}

bool Index::Reserve() {
  if (size_ < mask_ / 2) return true;
  const std::span<Slot> old(slots_, mask_ + 1);
  void* larger = MapPages(2 * old.size_bytes());
  if (larger == nullptr) return false;
  slots_ = static_cast<Slot*>(larger);
  mask_ = 2 * mask_ + 1;
  --shift_;
  for (const Slot& slot : old) {
    if (slot.record != nullptr) SlotFor(slot.key) = slot;
  }
  if (old.data() != first_slots_) munmap(old.data(), old.size_bytes());
  return true;
}

void Index::Add(uint64_t key, void* record) {
  SlotFor(key) = {key, record};
  ++size_;
}

}  // namespace ranktap::record
