// How a job stands, as pure functions of what is stored.

#pragma once

#include <vector>

#include "absl/time/time.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::diagnose {

// Fills in the fields of `job` that follow from its ranks: state, ending, totals and verdict.
void Assess(const std::vector<v1::Rank>& ranks, v1::Job& job);

// Whether its scheduler's limit had been reached by then.
bool IsOutOfTime(const v1::Job& job, absl::Time time);
// Whether it was killed as a launcher or a scheduler kills, or may have been.
bool DiedFromOutside(const v1::Rank& rank);
// The likeliest cause of the job's end, or null if no rank has died.
const v1::Rank* FirstToDie(const std::vector<v1::Rank>& ranks);

absl::Duration SilenceThatLoses(const v1::Job& job);
// Marks a running job as lost if nothing has been heard of it for too long.
void NoticeSilence(absl::Time now, v1::Job& job);

// Marks a running job as gone to the collector on `host`, until it is assessed again.
void NoticeMove(const std::string& host, v1::Job& job);

// The same for one that is imported.
void NoticeCopy(v1::Job& job);

}  // namespace ranktap::diagnose
