// Plays a case of the scorecard through the collector's own store and rules, and marks what they
// say against its truth.

#pragma once

#include <string>
#include <vector>

#include "tests/scorecard/cases.h"

namespace ranktap::scorecard {

struct Mark {
  bool is_found = false;    // With its kind, its ranks and its place.
  bool is_on_time = false;  // Its start and end are within two steps of the history, or a turn.
  int false_findings =
      0;  // That were shown at any moment, or for a fault, that are left at the end.
  int false_verdicts =
      0;              // Moments at which it disagreed with the findings, or with a healthy job.
  std::string story;  // For whoever has to find out why.

  bool IsPerfect(const Case& played) const {
    return (played.kind == v1::Finding::KIND_UNSPECIFIED || (is_found && is_on_time)) &&
           false_findings + false_verdicts == 0;
  }
};

// The seed draws the circumstances.
Mark Score(const Case& played, uint64_t seed, int most_ranks);

}  // namespace ranktap::scorecard
