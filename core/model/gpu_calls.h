// Which of CUDA's and HIP's functions wait for a GPU. The agent finds them in stacks, and the
// collector words hangs by them.

#pragma once

#include <algorithm>
#include <string_view>

namespace ranktap {

// As v1::Gpu's `slowed_by` has it.
inline constexpr char kPowerLimitCause[] = "its power limit";

// Those that synchronise, copy, or ask whether the device is done.
inline bool IsGpuWait(std::string_view function) {
  constexpr std::string_view kWaits[] = {
      "DeviceSynchronize", "ThreadSynchronize", "CtxSynchronize", "StreamSynchronize",
      "EventSynchronize",  "StreamQuery",       "EventQuery",     "Memcpy"};
  for (std::string_view prefix : {"cuda", "cu", "hip"}) {
    const auto follows = [&](std::string_view wait) {
      return function.substr(prefix.size()).starts_with(wait);
    };
    if (function.starts_with(prefix) && std::ranges::any_of(kWaits, follows)) return true;
  }
  return false;
}

}  // namespace ranktap
