// Short names for places in a program's code, as the agent, the collector and reports show them.

#pragma once

#include <string>

#include "ranktap/v1/model.pb.h"
#include "ranktap/v1/stacks.pb.h"

namespace ranktap {

// "cg.f90:88 solve", or the best that is known.
std::string PlaceOf(const v1::Source& source, const std::string& module);
std::string PlaceOf(const v1::Frame& frame);

// "Solver::Step" for "Solver::Step(int, double) const".
std::string WithoutParameters(const std::string& symbol);

}  // namespace ranktap
