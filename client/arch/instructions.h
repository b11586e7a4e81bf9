// Reads just enough x86-64 machine code for the agent's FindFramePointer() to find a frame whose
// pointer the kernel did not tell.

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

}  // namespace ranktap::arch
