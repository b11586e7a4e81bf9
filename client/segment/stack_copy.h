// Where a rank's main thread leaves a copy of its stack, so that the agent can tell who called MPI.
// It needs no perf event and no signal, and the rank never follows the stack itself.
//
//   Thread.stack_request:   0 --agent--> a Call's address --rank--> kCopying --rank--> kCopied
//                                  ^          |  ^                                       |
//                                  |          +--+ the agent may ask for another         |
//                                  +------------------- agent, once it has read ---------+
//
// The rank answers when a call from that site returns. It owns the StackCopy during kCopying, and
// the agent during kCopied.

#pragma once

#include <array>
#include <cstdint>

#include "client/arch/own_stack.h"
#include "client/interpreter/layout.h"

namespace ranktap::segment {

struct StackCopy {
  static constexpr uintptr_t kCopying = 1;
  static constexpr uintptr_t kCopied = 2;

  arch::OwnRegisters registers;
  uint32_t bytes;  // Zero if the thread was on a stack that is not its own, as a coroutine's is.
  uint32_t python_frames;
  std::array<interpreter::RawFrame, 128> python;
  std::array<uint64_t, 128> python_ids;  // By the time they are read, their code may be other code.
  std::array<char, 60 << 10> stack;      // From the stack pointer up.
};

}  // namespace ranktap::segment
