// The full-screen view of `ranktap top`, which draws frames on the terminal and reads the user's
// keys. cli/commands/top.cc opens it.
#pragma once

#include <functional>

#include "cli/top/frame.h"

namespace ranktap::cli::top {

// Fetches a frame's data, with at most so many bands. It may be slow, and is called on another
// thread.
using Look = std::function<absl::StatusOr<FrameData>(int bands)>;

// Whether the user's locale has Unicode. It also takes that locale's characters into use.
bool AdoptLocale();

// Takes the terminal over until the user quits, starting with `first`. False, at once, if the
// terminal cannot be drawn on.
bool Show(FrameData first, Look look);

}  // namespace ranktap::cli::top
