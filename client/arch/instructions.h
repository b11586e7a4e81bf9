// Reads just enough x86-64 machine code for the agent's FindFramePointer() to find a frame whose
// pointer the kernel did not tell, and for its ThreadProbe to know a loop that spins.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace ranktap::arch {

// How far a function's first instructions put the stack pointer below the frame pointer.
std::optional<int64_t> FrameBytes(absl::string_view code);

// The next two take this many bytes from before a return address.
inline constexpr size_t kLongestCallBytes = 7;
bool EndsInCall(absl::string_view before);
// If that call names its target, how far that is from the return address.
std::optional<int32_t> DirectCallDistance(absl::string_view before);

// Whether the code from two bytes before a thread's program counter shows it at a `pause`, which is
// there only for loops that wait.
inline bool IsAtPause(absl::string_view code) {
  return code.substr(0, 2) == "\xf3\x90" || (code.size() >= 4 && code.substr(2, 2) == "\xf3\x90");
}

}  // namespace ranktap::arch
