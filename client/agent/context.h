// What a job runs on and with, as far as one rank's process tells: v1::Job's `context`. A Node
// sends it once.

#pragma once

#include "client/agent/proc/process.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::agent {

void DescribeContext(const Environment& environment, v1::Job& job);

}  // namespace ranktap::agent
