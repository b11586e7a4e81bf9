// Makes a job's verdict from its findings, so that the two cannot disagree. Examine() does that
// last.

#pragma once

#include <string>

#include "ranktap/v1/store.pb.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// A running job's is of the findings that hold now, and an ended one's of those that cost most.
std::string VerdictOf(const JobFacts& known, const v1::Diagnosis& diagnosis);

}  // namespace ranktap::diagnose
