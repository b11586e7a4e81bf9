// Hands out a segment's memory, to any thread, without a lock. A process has one Arena, from which
// ThreadRecords, ProcessState and the tables of MPI handles allocate.

#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "client/segment/layout.h"

namespace ranktap::record {

// Each use of the segment has a cap of its own, so that endless region names cannot crowd out
// traffic, and there is room for what stands in for either.
enum class Budget : uint8_t { kRegions, kGauges, kTraffic, kMarks, kHandles, kReserve };

class Arena {
 public:
  // `memory` is segment::kBytes of zeros.
  Arena(void* memory, segment::Clock clock);

  // Zeroed memory, or zero if the budget is spent.
  segment::Offset Allocate(size_t bytes, Budget budget);

  template <class T>
  T* At(segment::Offset offset) const {
    return reinterpret_cast<T*>(base_ + offset);
  }
  segment::Offset OffsetOf(const void* place) const {
    return static_cast<const char*>(place) - base_;
  }

  segment::Header& header() const { return *At<segment::Header>(0); }
  segment::Clock clock() const { return clock_; }
  // Takes bits of segment::Caveat.
  void Admit(uint32_t caveats) const;

 private:
  char* base_;
  segment::Clock clock_;
  std::atomic<uint32_t> end_;
  std::array<std::atomic<uint64_t>, 6> spent_{};
};

}  // namespace ranktap::record
