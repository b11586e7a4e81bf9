// The notice of a rank whose Python script has ended by an exception. The agent writes it, and the
// diagnosis of a hang looks for it.

#pragma once

#include <string_view>

namespace ranktap {

// Goes on with "ValueError at sim.py:13 relax."
inline constexpr std::string_view kUncaughtNotice = "Its script ended by an uncaught ";

}  // namespace ranktap
