// The part of Examine() that runs the rules on hangs, and keeps what shows each one: its stacks,
// and the picture of who waited for whom.

#pragma once

#include <vector>

#include "ranktap/v1/store.pb.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Returns the stacks of the hangs that hold. Unless `is_thorough`, a large job's pictures are not
// drawn again.
std::vector<v1::Stacks> ExamineHangs(store::Tables& tables, const JobFacts& known, bool is_thorough,
                                     v1::Diagnosis& diagnosis);

}  // namespace ranktap::diagnose
