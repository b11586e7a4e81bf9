// The part of Examine() that reads a job's history, and runs the rules on slowness over it.

#pragma once

#include <vector>

#include "ranktap/v1/store.pb.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Returns the commands for the job's agents. It also sets the job's `waiting`, and its `efficiency`
// if the ranks' totals cannot give that.
std::vector<v1::Command> ExamineSlowness(store::Tables& tables, JobFacts& known,
                                         v1::Diagnosis& diagnosis);

}  // namespace ranktap::diagnose
