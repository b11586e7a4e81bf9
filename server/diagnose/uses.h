// Sorts the paths that lead to one MPI function into its uses, each with the caller that tells it
// from the others. CallTree uses it. It goes by where the paths part, and so needs no list of the
// layers that merely pass calls on.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ranktap/v1/stacks.pb.h"

namespace ranktap::diagnose {

// The paths as a tree, with the outermost callers at its root.
struct PathTree {
  std::function<std::vector<size_t>(size_t)> children;  // The most time first.
  std::function<uint64_t(size_t)> time_ns;
  std::function<const v1::Frame&(size_t)> frame;
};

struct Use {
  size_t node;               // All paths through it are this use.
  std::vector<size_t> path;  // The one with the most time, from the outermost caller.
  std::string caller;        // Such as "main.c:18 main > solve_pressure".
};

// The most time first.
std::vector<Use> UsesUnder(size_t root, const PathTree& tree);

}  // namespace ranktap::diagnose
