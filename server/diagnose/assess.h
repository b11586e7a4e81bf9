// Works out how a job stands (its state, totals and verdict), as pure functions of what is stored.
// Examine() assesses a job from its ranks. Ingest and the queries also note here that a job is new,
// was imported, has moved or has fallen silent.

#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/model/figures.h"
#include "ranktap/v1/model.pb.h"
#include "server/diagnose/efficiency.h"

namespace ranktap::diagnose {

// Fills in the fields of `job` that follow from its ranks: state, ending and totals, and a verdict
// that knows of no findings.
void Assess(const std::vector<v1::Rank>& ranks, v1::Job& job,
            const TotalsOf& totals_of = OwnTotals);

// For an assessed job: whether it uses MPI, and its time there is known.
bool HasEfficiency(const v1::Job& job);

// "Mostly computing: MPI takes 8% of the time", for an assessed job and the sum of its ranks'
// vitals.
std::string HowTimeIsSpent(const v1::Job& job, const Figures& vitals);

// For an assessed job with unseen ranks, a space and a sentence to follow its verdict; else empty.
std::string WhatIsMissing(const v1::Job& job, const std::vector<v1::Rank>& ranks);

// After the first, what a node last said is out of date. After the second, the node is lost.
absl::Duration SilenceThatIsAGap(const v1::Job& job);
absl::Duration SilenceThatLoses(const v1::Job& job);
// Marks a running job as lost if nothing has been heard of it for too long.
void NoticeSilence(absl::Time now, v1::Job& job);

// Marks a running job as gone to the collector on `host`, until it is assessed again.
void NoticeMove(const std::string& host, v1::Job& job);

// The same for one that is imported.
void NoticeCopy(v1::Job& job);

}  // namespace ranktap::diagnose
