#include "client/record/arena.h"

#include <new>

namespace ranktap::record {
namespace {

constexpr size_t RoundUp(size_t bytes) {
  return (bytes + segment::kAlignment - 1) / segment::kAlignment * segment::kAlignment;
}

constexpr std::array<uint64_t, 3> kCaps = {4 << 20, 16 << 20, 8 << 20};
static_assert(RoundUp(sizeof(segment::Header)) + kCaps[0] + kCaps[1] + kCaps[2] <=
              segment::kMailOffset);

}  // namespace

Arena::Arena(void* memory, segment::Clock clock)
    : base_(static_cast<char*>(memory)), clock_(clock), end_(RoundUp(sizeof(segment::Header))) {
  (new (memory) segment::Header)->address = reinterpret_cast<uintptr_t>(memory);
}

// Relaxed: the counts only divide up memory, and publish nothing.
segment::Offset Arena::Allocate(size_t bytes, Budget budget) {
  const size_t size = RoundUp(bytes);
  const auto which = static_cast<size_t>(budget);
  if (spent_[which].load(std::memory_order_relaxed) > kCaps[which] ||
      spent_[which].fetch_add(size, std::memory_order_relaxed) + size > kCaps[which]) {
    constexpr segment::Caveat kCaveats[] = {segment::kFoldedRegions, segment::kFoldedTraffic,
                                            segment::kOutOfMemory};
    Admit(kCaveats[which]);
    return 0;
  }
  return end_.fetch_add(size, std::memory_order_relaxed);
}

void Arena::Admit(segment::Caveat caveat) const {
  if ((header().caveats.load() & caveat) == 0) header().caveats.fetch_or(caveat);
}

}  // namespace ranktap::record
