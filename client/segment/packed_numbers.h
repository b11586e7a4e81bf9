// A list of numbers in which small ones take few bytes, to be read back in order. An agent keeps
// what it last read of each record and row in these, since that is most of its memory.

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ranktap::segment {

// Seven bits go in each byte, the lowest first. The eighth says that more follow.
class PackedNumbers {
 public:
  class Writer {
   public:
    void Put(uint64_t number) {
      constexpr size_t kLongest = 10;
      if (bytes_.size() - size_ < kLongest) bytes_.resize(2 * size_ + 64 * kLongest);
      uint8_t* next = bytes_.data() + size_;
      for (; number >= 0x80; number >>= 7) *next++ = number | 0x80;
      *next++ = number;
      size_ = next - bytes_.data();
    }

    // With no spare room.
    PackedNumbers Finish() const {
      PackedNumbers numbers;
      numbers.bytes_.assign(bytes_.data(), bytes_.data() + size_);
      return numbers;
    }

   private:
    std::vector<uint8_t> bytes_;
    size_t size_ = 0;
  };

  class Cursor {
   public:
    explicit Cursor(const PackedNumbers& numbers)
        : next_(numbers.bytes_.data()), end_(next_ + numbers.bytes_.size()) {}

    // Zero, past the last number.
    uint64_t Take() {
      if (next_ == end_) return 0;
      uint64_t number = 0;
      for (int shift = 0;; shift += 7) {
        number |= uint64_t{*next_ & 0x7fU} << shift;
        if (*next_++ < 0x80) return number;
      }
    }

   private:
    const uint8_t* next_;
    const uint8_t* end_;
  };

 private:
  std::vector<uint8_t> bytes_;
};

}  // namespace ranktap::segment
