// Turns the collector's comparison of jobs into the text that `ranktap compare` prints.

#pragma once

#include <string>

#include "ranktap/v1/comparison.pb.h"

namespace ranktap::cli {

// With the `top` changes of each kind.
std::string RenderComparison(const v1::Comparison& comparison, size_t top);

}  // namespace ranktap::cli
