// Finds the phases of a run: the stretches in which some signals keep their levels. The rules on
// balance and on pace use it to tell when something began and ended.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ranktap::diagnose {

// The steps from `first` to before `end`.
struct Phase {
  size_t size() const { return end - first; }

  size_t first = 0;
  size_t end = 0;
};

// A value for each step, on a scale at which a change of a tenth matters.
using Signal = std::vector<double>;

// `seconds` is the length of each step. The phases are in order and cover all steps, and there are
// at most 24. A change counts if it stands out from the noise between neighbouring steps.
std::vector<Phase> PhasesOf(std::span<const Signal> signals, std::span<const double> seconds);

}  // namespace ranktap::diagnose
