// Owns a file descriptor, and closes it. Ranks, agents, the collector and the commands all use it.

#pragma once

#include <unistd.h>

#include <utility>

namespace ranktap {

// A negative number stands for no descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int operator*() const { return number_; }
  // False, with errno set, if what was written did not arrive. NFS reports a full quota only here.
  bool Close() { return close(Release()) == 0; }
  // Leaves it open, for its new owner.
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

}  // namespace ranktap
