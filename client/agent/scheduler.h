// What a batch system says of the job that this process is part of. The Agent and DescribeJob() add
// it to the job's description.

#pragma once

#include "ranktap/v1/model.pb.h"

namespace ranktap::agent {

// From the environment. It has no id outside a batch system.
v1::Scheduler SchedulerOfThisJob();

// Asks Slurm for the time limit, which may take seconds. Only one node of a job should.
v1::Scheduler AskForTimeLimit();

}  // namespace ranktap::agent
