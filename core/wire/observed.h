// What is known of ranks that are only observed from outside, and of their jobs. The agent, the
// collector and the commands must agree on it, so that none shows a zero for what is not known.

#pragma once

#include "core/model/figures.h"
#include "core/wire/codec.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap {

inline int ReportedRanks(const v1::Job& job) { return job.measured_ranks() + job.observed_ranks(); }

// Then nothing is known of its calls, bytes, peers or regions.
inline bool IsOnlyObserved(const v1::Job& job) {
  return job.observed_ranks() > 0 && job.measured_ranks() == 0;
}

// For the vitals of a rank, or the sum of several. False if too many looks could not be read.
inline bool KnowsMpiTime(const Figures& vitals) {
  return 10 * vitals[kUnreadTime] <= vitals[kTime];
}

inline bool IsUnread(const v1::Rank& rank) {
  return rank.is_observed() && !KnowsMpiTime(Decode(rank.totals()));
}

inline bool KnowsMpiTime(const v1::Job& job) {
  return KnowsMpiTime(Decode(job.totals(), 0).Totals());
}

// Whether its figures end with nothing known to have gone wrong.
inline bool EndedQuietly(const v1::Job& job) {
  return job.state() == v1::Job::FINISHED || job.state() == v1::Job::ENDED ||
         job.state() == v1::Job::DETACHED;
}

}  // namespace ranktap
