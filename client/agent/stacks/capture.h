// A thread at one moment: its registers and a copy of its stack. PerfEvent and TakeStacks() make
// captures, and the Unwinder turns them into stacks.

#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "client/arch/registers.h"

namespace ranktap::agent {

using arch::kFramePointer;
using arch::kProgramCounter;
using arch::kStackPointer;
using arch::Registers;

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
  std::string_view stack;     // A copy, from the stack pointer up.
  bool is_in_kernel = false;  // The registers are then those with which it went there.
};

}  // namespace ranktap::agent
