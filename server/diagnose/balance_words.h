// Words a straggler or an imbalance for balance.cc, and finds where in the program its time goes.

#pragma once

#include <span>

#include "server/diagnose/unevenness.h"

namespace ranktap::diagnose {

struct Extent {
  double length_ns;  // Of all its stretches together.
  int stretches;
  bool holds;  // Up to now.
};

// It leaves the finding's cost and times to the caller.
v1::Finding WordUnevenness(const JobFacts& known, std::span<const Role> roles,
                           const Unevenness& unevenness, const RankTimes& times, Extent extent);

}  // namespace ranktap::diagnose
