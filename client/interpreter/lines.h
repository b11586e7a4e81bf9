// Decodes CPython's tables of lines, which say what line an instruction came from. frames.h uses
// it. CPython's own function for this takes a lock in some builds.

#pragma once

#include <cstdint>

namespace ranktap::interpreter {

// In each of these, `next()` gives the table's next byte, or -1 at its end. The result is zero if
// the instruction has no line.

// Pairs of a step in bytes and a step in lines, each from the start of one line to the next.
int LineIn39(auto& next, int line, int offset) {
  for (int start = 0, step = 0; (step = next()) >= 0 && (start += step) <= offset;)
    line += static_cast<int8_t>(next());
  return line;
}

// Pairs of a length in bytes and the step to the line of those bytes.
int LineIn310(auto& next, int line, int offset) {
  for (int end = 0, length = 0; (length = next()) >= 0;) {
    const int step = next() ^ 0x80;  // From 0, for no line, to 255.
    if (step != 0) line += step - 0x80;
    if ((end += length) > offset) return step != 0 ? line : 0;
  }
  return 0;
}

// Entries whose first byte alone has its top bit set, then a form in four bits and a length.
int LineIn311(auto& next, int line, int offset) {
  constexpr int kSameLine = 10;
  constexpr int kNoColumns = 13;
  constexpr int kNoLine = 15;
  for (int end = 0, byte = 0; (byte = next()) >= 0;) {
    if (byte < 0x80) continue;
    const int form = byte >> 3 & 15;
    if (form > kSameLine && form < kNoColumns) line += form - kSameLine;
    if (form >= kNoColumns && form != kNoLine) {
      // Six bits a byte, the lowest first; and the very lowest is the sign.
      uint32_t number = 0;
      for (int shift = 0, part = 64; (part & 64) != 0 && shift < 30; shift += 6) {
        part = next();
        number |= (part & 63) << shift;
      }
      line += static_cast<int>(number >> 1) * ((number & 1) != 0 ? -1 : 1);
    }
    if ((end += 2 * ((byte & 7) + 1)) > offset) return form == kNoLine ? 0 : line;
  }
  return 0;
}

}  // namespace ranktap::interpreter
