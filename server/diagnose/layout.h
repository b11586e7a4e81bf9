// How a job's ranks lie on their nodes' cores. Assess() puts it into the job's context, and the
// rules on cores and threads use it.

#pragma once

#include <set>
#include <vector>

#include "ranktap/v1/model.pb.h"

namespace ranktap::diagnose {

// Those that it may run on.
std::set<int> CoresOf(const v1::Rank& rank);

// A rank's even share of the cores that it and others of its node may use.
double CoresForOne(const std::vector<v1::Rank>& ranks, const v1::Rank& rank);

void DescribeLayout(const std::vector<v1::Rank>& ranks, v1::Job& job);

}  // namespace ranktap::diagnose
