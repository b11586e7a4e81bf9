// Tells the names that cannot change, so that the region API may know them by their addresses and
// need not read them. They are the literals of the program's own file. A shared library's are not:
// it may be unloaded, and another may take its place.

#pragma once

#include <cstddef>
#include <cstdint>

namespace ranktap::api {

class Constants {
 public:
  static bool Hold(const char* text) { return reinterpret_cast<uintptr_t>(text) - begin_ < size_; }

  // Fortran's texts have a size, and two may start at one address. A C string's size is left zero.
  static constexpr size_t kLongest = UINT16_MAX;
  static uint64_t WordOf(const char* text, size_t size = 0) {
    return reinterpret_cast<uintptr_t>(text) | size << 48;
  }

 private:
  [[gnu::constructor]] static void Find();

  static inline constinit uintptr_t begin_ = 0;
  static inline constinit uintptr_t size_ = 0;
};

}  // namespace ranktap::api
