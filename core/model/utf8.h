// Writes a character as UTF-8 where no library may be used and no locale may matter, as in a rank.

#pragma once

#include <cstdint>

namespace ranktap {

// It takes up to four bytes. Returns their end.
inline char* PutUtf8(uint32_t point, char* out) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(more == 0 ? point : 0xff80 >> more | point >> 6 * more);
  for (int part = more; part-- > 0;) *out++ = static_cast<char>(0x80 | (point >> 6 * part & 63));
  return out;
}

}  // namespace ranktap
