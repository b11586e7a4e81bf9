// Recovers the frame pointer of a blocked thread, for the Unwinder.

#pragma once

#include <cstdint>
#include <optional>

#include "client/agent/stacks/capture.h"
#include "client/agent/stacks/code.h"

namespace ranktap::agent {

struct FramePointer {
  uint64_t value;
  bool is_guess;  // The frame is not of the size that its function first gave it.
};

// The kernel tells only two registers of a blocked thread, and unoptimised code needs a third. This
// finds it for the function that starts at `function`, whose stack pointer is known.
std::optional<FramePointer> FindFramePointer(uint64_t function, uint64_t stack_pointer,
                                             const Capture& capture, const Mappings& mappings);

}  // namespace ranktap::agent
