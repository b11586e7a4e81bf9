// Keeps a job's findings over time: one that goes on stays the same finding, and one that ends is
// kept. One that proves wrong is withdrawn. Examine() records them, and the ListFindings and
// GetScene queries read them.

#pragma once

#include "core/wire/finding.h"
#include "ranktap/v1/store.pb.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Those that are looked for together.
enum class Sort : uint8_t { kCrash, kStuck, kSlow };
Sort SortOf(v1::Finding::Kind kind);

// It tells of what is to come, and so counts for nothing once it has ended.
inline bool IsForecast(v1::Finding::Kind kind) {
  return kind == v1::Finding::MEMORY || kind == v1::Finding::TIME_LIMIT;
}

// `current` is all of that sort that the rules find at `now_ns`. Before `fine_since_ns` the history
// has been coarsened, so the times that were found earlier are better. The oldest findings that
// have ended go, past 200.
void Record(Sort sort, Findings current, int64_t now_ns, v1::Diagnosis& diagnosis,
            int64_t fine_since_ns = 0);

// The greatest id that a finding of the job has had.
int LastId(const v1::Diagnosis& diagnosis);

// Whether it blames a rank or a node for the job's end.
inline bool IsOwnCrash(const v1::Finding& finding) {
  return finding.kind() == v1::Finding::CRASH && finding.end_ns() == 0 && !finding.ranks().empty();
}

// As ListFindings gives them.
Findings Ranked(const v1::Diagnosis& diagnosis);

// The first stall, deadlock or mismatch that has not ended, or null.
const v1::Finding* OpenHang(const v1::Diagnosis& diagnosis);

}  // namespace ranktap::diagnose
