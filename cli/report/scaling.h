// The text of `ranktap scaling`.

#pragma once

#include <string>

#include "ranktap/v1/comparison.pb.h"

namespace ranktap::cli {

std::string RenderScaling(const v1::Scaling& scaling);

}  // namespace ranktap::cli
