// Guesses what a mistyped word was meant to be, for errors about commands, flags and settings.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ranktap {

// The word that was probably meant: one that is a slip or two away, or else the only one that
// begins with what was typed. Case is ignored, and a dash is as good as an underscore.
std::optional<std::string> Meant(absl::string_view typed, const std::vector<std::string>& known);

}  // namespace ranktap
