#include "client/arch/instructions.h"

#include <cstring>

#include "absl/strings/strip.h"

namespace ranktap::arch {
namespace {

template <class Number>
Number NumberAt(absl::string_view code) {
  Number number = 0;
  if (code.size() >= sizeof number) std::memcpy(&number, code.data(), sizeof number);
  return number;
}

}  // namespace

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

bool EndsInCall(absl::string_view before) {
  for (size_t size : {2, 3, 4, 6, 7}) {  // Those that an indirect one can have.
    if (before[7 - size] == '\xff' && (before[8 - size] & 0x38) == 0x10) return true;
  }
  return DirectCallDistance(before).has_value();
}

std::optional<int32_t> DirectCallDistance(absl::string_view before) {
  return before[2] == '\xe8' ? std::optional(NumberAt<int32_t>(before.substr(3))) : std::nullopt;
}

}  // namespace ranktap::arch
