#include "client/agent/stacks/frame_pointer.h"

#include <string>

#include "client/agent/proc/process.h"
#include "client/arch/instructions.h"

namespace ranktap::agent {

// It points just below the function's return address. Where that is not at the place that the
// function's start implies, as after alloca, the first one that follows a call of it is taken.
std::optional<FramePointer> FindFramePointer(uint64_t function, uint64_t stack_pointer,
                                             const Capture& capture, const Mappings& mappings) {
  const Process process(mappings.pid());
  const std::optional<int64_t> size =
      arch::FrameBytes(process.ReadMemory(function, 32).value_or(""));
  const uint64_t first = stack_pointer + size.value_or(0);
  for (uint64_t at = first; const std::optional<uint64_t> after = capture.WordAt(at + 8); at += 8) {
    const std::string before =
        mappings.At(*after) == nullptr
            ? ""
            : process.ReadMemory(*after - arch::kLongestCallBytes, arch::kLongestCallBytes)
                  .value_or("");
    if (before.size() != arch::kLongestCallBytes) continue;
    if (size && at == first && arch::EndsInCall(before)) return {{at, false}};
    if (const auto distance = arch::DirectCallDistance(before);
        distance && *after + *distance == function)
      return {{at, true}};
  }
  return std::nullopt;
}

}  // namespace ranktap::agent
