// How a job stands, as pure functions of what is stored.

#pragma once

#include <vector>

#include "absl/time/time.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::diagnose {

// Fills in the fields of `job` that follow from its ranks: state, ending, totals and verdict.
void Assess(const std::vector<v1::Rank>& ranks, v1::Job& job);

// Marks a running job as lost if nothing has been heard of it for too long.
void NoticeSilence(absl::Time now, v1::Job& job);

// Marks a running job as gone to the collector on `host`, until it is assessed again.
void NoticeMove(const std::string& host, v1::Job& job);

}  // namespace ranktap::diagnose
