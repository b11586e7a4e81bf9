#include "client/agent/stacks/frame_pointer.h"

#include <cstring>
#include <string>

#include "absl/strings/strip.h"
#include "client/agent/proc/process.h"

namespace ranktap::agent {
namespace {

template <class Number>
Number NumberAt(absl::string_view code) {
  Number number = 0;
  if (code.size() >= sizeof number) std::memcpy(&number, code.data(), sizeof number);
  return number;
}

// How far the function's first instructions put the stack pointer below the frame pointer.
std::optional<int64_t> FrameBytes(absl::string_view code) {
  absl::ConsumePrefix(&code, "\xf3\x0f\x1e\xfa");  // endbr64
  if (!absl::ConsumePrefix(&code, "\x55\x48\x89\xe5"))
    return std::nullopt;  // push rbp; mov rbp, rsp
  int64_t pushed = 0;
  for (; absl::ConsumePrefix(&code, "\x41"), (NumberAt<uint8_t>(code) & 0xf8) == 0x50; pushed += 8)
    code.remove_prefix(1);
  if (absl::ConsumePrefix(&code, "\x48\x83\xec"))
    return pushed + NumberAt<int8_t>(code);  // sub rsp
  if (absl::ConsumePrefix(&code, "\x48\x81\xec"))
    return pushed + NumberAt<int32_t>(code);  // sub rsp
  if (absl::ConsumePrefix(&code, "\x48\x83\xc4"))
    return pushed - NumberAt<int8_t>(code);  // add rsp
  return pushed;
}

// Of the seven bytes before a return address.
bool IsDirectCall(absl::string_view before) { return before[2] == '\xe8'; }
bool IsIndirectCall(absl::string_view before) {
  for (size_t size : {2, 3, 4, 6, 7}) {
    if (before[7 - size] == '\xff' && (before[8 - size] & 0x38) == 0x10) return true;
  }
  return false;
}

}  // namespace

// It points just below the function's return address. Where that is not at the place that the
// function's start implies, as after alloca, the first one that follows a call of it is taken.
std::optional<FramePointer> FindFramePointer(uint64_t function, uint64_t stack_pointer,
                                             const Capture& capture, const Mappings& mappings) {
  const Process process(mappings.pid());
  const std::optional<int64_t> size = FrameBytes(process.ReadMemory(function, 32).value_or(""));
  const uint64_t first = stack_pointer + size.value_or(0);
  for (uint64_t at = first; const std::optional<uint64_t> after = capture.WordAt(at + 8); at += 8) {
    const std::string before =
        mappings.At(*after) == nullptr ? "" : process.ReadMemory(*after - 7, 7).value_or("");
    if (before.size() != 7) continue;
    if (size && at == first && (IsDirectCall(before) || IsIndirectCall(before)))
      return {{at, false}};
    if (IsDirectCall(before) && *after + NumberAt<int32_t>(before.substr(3)) == function)
      return {{at, true}};
  }
  return std::nullopt;
}

}  // namespace ranktap::agent
