#include "client/record/arena.h"

#include <new>
#include <numeric>

namespace ranktap::record {
namespace {

constexpr size_t RoundUp(size_t bytes) {
  return (bytes + segment::kAlignment - 1) / segment::kAlignment * segment::kAlignment;
}

// In the order of Budget.
constexpr std::array<uint64_t, 6> kCaps = {6 << 20, 2 << 20, 11 << 20, 1 << 20, 1 << 20, 7 << 20};
constexpr std::array kCaveats = {segment::kFoldedRegions, segment::kDroppedGauges,
                                 segment::kFoldedTraffic, segment::kDroppedMarks,
                                 segment::Caveat{},       segment::kOutOfMemory};
static_assert(std::accumulate(kCaps.begin(), kCaps.end(), RoundUp(sizeof(segment::Header))) <=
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
    Admit(kCaveats[which]);
    return 0;
  }
  return end_.fetch_add(size, std::memory_order_relaxed);
}

void Arena::Admit(uint32_t caveats) const {
  if ((header().caveats.load() & caveats) != caveats) header().caveats.fetch_or(caveats);
}

}  // namespace ranktap::record
