// Keeps track of the regions or epochs that begin when their stack is full. RegionStack and
// ProcessState each have one.

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace ranktap::record {

// An Overflow knows enough of the names to tell their ends from the end of something in the stack,
// which closes them all.
class Overflow {
 public:
  bool empty() const { return size_ == 0; }

  void Begin(uint64_t hash) {
    auto* entry = std::ranges::find_if(
        names_, [hash](Name name) { return name.hash == hash && name.count > 0; });
    if (entry == names_.end()) entry = std::ranges::find(names_, 0, &Name::count);
    if (entry != names_.end()) *entry = {hash, entry->count + 1};
    if (entry == names_.end()) ++nameless_;
    ++size_;
  }

  // Whether the end is one of these. `is_in_stack` says that the stack has the name too.
  bool End(uint64_t hash, bool is_in_stack) {
    auto* entry = std::ranges::find_if(
        names_, [hash](Name name) { return name.hash == hash && name.count > 0; });
    if (entry == names_.end() && (is_in_stack || nameless_ == 0)) return false;
    --(entry != names_.end() ? entry->count : nameless_);
    --size_;
    return true;
  }

 private:
  struct Name {
    uint64_t hash;
    uint64_t count;
  };

  std::array<Name, 16> names_{};
  uint64_t nameless_ = 0;
  uint64_t size_ = 0;
};

}  // namespace ranktap::record
