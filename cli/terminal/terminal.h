// How the commands write to the user: messages go to stderr, and results to stdout.
#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/text/text_table.h"

namespace ranktap::cli {

// One line on stderr, after "ranktap: ", with nothing in it that would steer a terminal.
void Say(absl::string_view line);
// To stdout, as it is.
absl::Status Print(absl::string_view text);

}  // namespace ranktap::cli
