// A thread at one moment, on x86-64.

#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace ranktap::agent {

// By their numbers in DWARF.
inline constexpr int kFramePointer = 6;
inline constexpr int kStackPointer = 7;
inline constexpr int kProgramCounter = 16;
using Registers = std::array<std::optional<uint64_t>, 17>;

struct Capture {
  // Empty outside the copy.
  std::optional<uint64_t> WordAt(uint64_t address) const {
    uint64_t word = 0;
    const uint64_t at = address - registers[kStackPointer].value_or(0);
    if (stack.size() < sizeof word || at > stack.size() - sizeof word) return std::nullopt;
    std::memcpy(&word, stack.data() + at, sizeof word);
    return word;
  }

  Registers registers;
  std::string_view stack;  // A copy, from the stack pointer up.
};

}  // namespace ranktap::agent
