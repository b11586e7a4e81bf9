// Turns merged call stacks into text, for `ranktap stacks`, `ranktap sample` and the report's
// sections on them.

#pragma once

#include <string>

#include "ranktap/v1/stacks.pb.h"

namespace ranktap::cli {

// The merged stacks, and what they lack.
std::string RenderStacks(const v1::CallTree& tree);

// A sample's `top` functions, and what it lacks.
std::string RenderHottest(const v1::CallTree& tree, size_t top);

// A sample's calls that have at least this share of its time.
std::string RenderCalls(const v1::CallTree& tree, double least_share);

}  // namespace ranktap::cli
