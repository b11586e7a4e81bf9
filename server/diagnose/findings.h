// Keeps a job's findings over time: one that goes on stays the same finding, and one that ends is
// kept. Examine() records them, and the ListFindings and GetScene queries read them.

#pragma once

#include "core/wire/finding.h"
#include "ranktap/v1/store.pb.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Those that are looked for together.
enum class Sort : uint8_t { kCrash, kStuck, kSlow };
Sort SortOf(v1::Finding::Kind kind);

// `current` is all of that sort that holds at `now_ns`. The oldest that have ended go, past 200.
void Record(Sort sort, Findings current, int64_t now_ns, v1::Diagnosis& diagnosis);

// Whether it blames a rank or a node for the job's end.
inline bool IsOwnCrash(const v1::Finding& finding) {
  return finding.kind() == v1::Finding::CRASH && finding.end_ns() == 0 && !finding.ranks().empty();
}

// As ListFindings gives them.
Findings Ranked(const v1::Diagnosis& diagnosis);

// The first stall, deadlock or mismatch that has not ended, or null.
const v1::Finding* OpenHang(const v1::Diagnosis& diagnosis);

}  // namespace ranktap::diagnose
