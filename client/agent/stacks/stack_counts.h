// Counts the stacks that an inspection sees. The Sampler and TakeStacks() add to it, and the
// Inspector and StallStacks send the result.

#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "client/agent/stacks/frame.h"
#include "ranktap/v1/stacks.pb.h"

namespace ranktap::agent {

// Memory is capped: past the cap a new stack keeps only its innermost frame, under "(other)", and
// in the end not even that.
class StackCounts {
 public:
  static constexpr size_t kMostStacks = 2048;

  struct Sighting {
    Stack stack;
    std::string state;
    bool is_other_thread = false;
  };

  void Add(int rank, Sighting sighting, uint64_t time_ns = 0, uint64_t times = 1);
  void Note(int rank, const std::string& caveat) { caveats_[caveat].insert(rank); }
  // As if it had never been seen.
  void Forget(int rank);

  // Sets the frames, the stacks and the caveats.
  void Encode(v1::Stacks& stacks) const;

 private:
  struct Count {
    uint64_t count = 0;
    uint64_t time_ns = 0;
  };

  absl::flat_hash_map<std::tuple<Stack, std::string, bool>, absl::btree_map<int, Count>> counts_;
  std::map<std::string, std::set<int>> caveats_;
};

}  // namespace ranktap::agent
