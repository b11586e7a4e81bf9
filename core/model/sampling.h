// Which of a communicator's collectives are timed singly. Ranks choose them by this rule, and the
// collector weighs them by it.
//
// All members must agree without talking, so the choice follows from the call's number alone. Each
// of the first 255 is timed. After that, each doubling of the number is cut into 128 blocks, and
// one call in each block is timed. A hash picks it, so that no rhythm of the program's can hide
// from it.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/model/hash.h"

namespace ranktap {

// How many calls the sample of this number stands for.
inline uint64_t SampleWeight(uint64_t number) {
  return std::max<uint64_t>(std::bit_floor(number) >> 7, 1);
}

// The first number from `number` on that is sampled.
inline uint64_t NextSample(uint64_t number) {
  for (uint64_t block = number & -SampleWeight(number);; block += SampleWeight(block)) {
    const uint64_t chosen = block + (Mix(block, 1) & (SampleWeight(block) - 1));
    if (chosen >= number) return chosen;
  }
}

}  // namespace ranktap
