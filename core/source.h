#pragma once

#include <string>

#include "ranktap/v1/model.pb.h"

namespace ranktap {

// "cg.f90:88 solve", or the best that is known.
std::string PlaceOf(const v1::Source& source, const std::string& module);

}  // namespace ranktap
