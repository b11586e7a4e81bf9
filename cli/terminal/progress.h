// Shows how far slow work has come, as a percentage. The import of an archive (cli/rpc/archives.cc)
// and the saving of an export (cli/rpc/save.cc) use it.
#pragma once

#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/os/clock.h"
#include "core/os/system.h"

namespace ranktap::cli {

// A line on stderr, if that is a terminal, once the work has taken half a second. The destructor
// erases it.
class Progress {
 public:
  explicit Progress(const char* doing) : doing_(doing) {}
  ~Progress() {
    if (percent_ >= 0) Write("\r\x1b[K");
  }

  void Show(double done) {
    const int percent = static_cast<int>(100 * std::clamp(done, 0.0, 1.0));
    if (percent == percent_ || SteadyNow() < shown_from_) return;
    Write(absl::StrFormat("\rranktap: %s, %d%%", doing_, percent_ = percent));
  }

 private:
  static void Write(absl::string_view text) {
    WriteAll(STDERR_FILENO, text, "stderr").IgnoreError();
  }

  const char* doing_;
  const absl::Time shown_from_ =
      isatty(STDERR_FILENO) != 0 ? SteadyNow() + absl::Milliseconds(500) : absl::InfiniteFuture();
  int percent_ = -1;
};

}  // namespace ranktap::cli
