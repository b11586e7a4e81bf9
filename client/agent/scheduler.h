// What a batch system says of the job that this process is part of. The Agent and DescribeJob() add
// it to the job's description.

#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/os/batch_job.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::agent {

// From the environment. It has no id outside a batch system.
v1::Scheduler SchedulerOfThisJob();

// Asks the batch system, which may take seconds. Only one node of a job should.
v1::Scheduler AskForTimeLimit();

struct TimeLimit {
  // From the answer of the system's command. Nothing if there is no limit, or it does not tell.
  static std::optional<TimeLimit> In(BatchJob::System system, absl::string_view answer,
                                     absl::Time now);

  absl::Duration whole;  // Zero if the system tells only what is left.
  absl::Duration left;
};

}  // namespace ranktap::agent
