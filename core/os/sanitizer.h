// The option that lets a program built with AddressSanitizer run with our library. The launch code
// in cli/launch adds it to ASAN_OPTIONS, and the library offers it as a default.

#pragma once

namespace ranktap {

// AddressSanitizer ends a program whose first library is not its own runtime, lest that library
// take over malloc. Ours, which is preloaded, defines nothing that the runtime does.
inline constexpr char kAsanOption[] = "verify_asan_link_order=0";

}  // namespace ranktap
