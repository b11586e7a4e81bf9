// Stack frames as people see them: a function, a file and a line. The Unwinder makes them, and
// StackCounts counts stacks of them.

#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/node_hash_set.h"
#include "ranktap/v1/stacks.pb.h"

namespace ranktap::agent {

// See v1::Frame.
struct Frame {
  static Frame Remark(std::string text) { return {v1::Frame::REMARK, std::move(text)}; }

  auto key() const { return std::tie(owner, function, file, line, module, offset); }
  bool operator==(const Frame& other) const { return key() == other.key(); }
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Frame& frame) {
    return Hash::combine(std::move(hash), frame.key());
  }

  v1::Frame::Owner owner;
  std::string function;
  std::string file;
  int line = 0;
  std::string module;
  uint64_t offset = 0;
};

// The outermost first. Equal frames are one object.
using Stack = std::vector<const Frame*>;

// Stands for what did not fit under a cap.
const Frame* OtherFrame();

// Keeps one of each frame, for good.
class Frames {
 public:
  const Frame* Intern(Frame frame);

 private:
  absl::node_hash_set<Frame> frames_;
};

// Whose code it is, by the names of its file and its function. Ours counts as MPI's.
v1::Frame::Owner OwnerOf(const std::string& module, const std::string& function = "");

}  // namespace ranktap::agent
