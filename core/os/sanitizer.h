#pragma once

namespace ranktap {

// AddressSanitizer ends a program whose first library is not its own runtime, lest that library
// take over malloc. Ours, which is preloaded, defines nothing that the runtime does.
inline constexpr char kAsanOption[] = "verify_asan_link_order=0";

}  // namespace ranktap
