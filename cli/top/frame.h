// Lays out one frame of `ranktap top` as lines of text. It knows nothing of terminals: screen.cc
// draws the lines.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/top/frame_data.h"

namespace ranktap::cli::top {

enum class Tone : uint8_t { kPlain, kTitle, kMuted, kGrave, kMpi };

struct Line {
  std::string text;
  Tone tone = Tone::kPlain;
};

struct Layout {
  int columns = 80;
  int lines = 24;
  bool has_unicode = true;
  char only = 0;  // The key of the one section to show, or zero for all.
};

// The keys of the sections.
inline constexpr std::string_view kSectionKeys = "fnrc";

std::vector<Line> FrameOf(const FrameData& shown, const Layout& layout);

// Printable, cut to the layout's width, and in its characters.
std::string Fit(const std::string& text, const Layout& layout);

}  // namespace ranktap::cli::top
