#include "cli/terminal/terminal.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "core/os/system.h"

namespace ranktap::cli {

void Say(absl::string_view line) {
  WriteAll(STDERR_FILENO, absl::StrCat("ranktap: ", Printable(line), "\n"), "stderr").IgnoreError();
}

absl::Status Print(absl::string_view text) { return WriteAll(STDOUT_FILENO, text, "stdout"); }

}  // namespace ranktap::cli
