// The hash behind path ids and job ids, which ranks, agents and the collector share. Its values are
// stored, so it must never change.

#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace ranktap {

// Folds `value` into `state`.
inline uint64_t Mix(uint64_t state, uint64_t value) {
  const uint64_t left = state ^ 0x9e3779b97f4a7c15;
  const uint64_t right = value ^ 0xd1b54a32d192ed03;
  const __uint128_t product = static_cast<__uint128_t>(left) * right;
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

// Quick on short text: regions are looked up by it.
[[gnu::always_inline]] inline uint64_t Hash(std::string_view text) {
  const char* bytes = text.data();
  const size_t size = text.size();
  const auto load = [bytes]<class Word>(size_t at, Word word) -> uint64_t {
    std::memcpy(&word, bytes + at, sizeof word);
    return word;
  };
  uint64_t state = size * 0xff51afd7ed558ccd;
  // The last load overlaps the one before, rather than read past the end.
  if (size >= 8) {
    for (size_t at = 0; at + 8 < size; at += 8) state = Mix(state, load(at, uint64_t{}));
    return Mix(state, load(size - 8, uint64_t{}));
  }
  if (size >= 4) return Mix(state, load(0, uint32_t{}) << 32 | load(size - 4, uint32_t{}));
  if (size == 0) return Mix(state, 0);
  return Mix(state,
             load(0, uint8_t{}) << 16 | load(size / 2, uint8_t{}) << 8 | load(size - 1, uint8_t{}));
}

}  // namespace ranktap
