// The rule that gives a finding for a job that crashed or lost nodes. Examine() runs it, and
// ListFindings adds the finding for a job that is lost altogether.
#pragma once

#include <optional>

#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// How the job was aborted, unless by --kill-on-stall; or else the nodes that have fallen silent.
// `was_stuck` says that the job had hung, after which a kill of its ranks is nobody's crash.
std::optional<v1::Finding> FindCrash(const JobFacts& known, bool was_stuck);

// For a lost job, of which no node is heard.
v1::Finding FindingOfLoss(const v1::Job& job);

}  // namespace ranktap::diagnose
