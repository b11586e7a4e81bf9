// Time for the agent, the collector and the commands. Ranks use client/segment/clock.h instead.

#pragma once

#include <google/protobuf/timestamp.pb.h>

#include "absl/time/time.h"

namespace ranktap {

// A clock that never steps, for periods and deadlines. It starts at an arbitrary moment.
absl::Time SteadyNow();
// What the calling thread has used.
absl::Duration ThreadCpuTime();

google::protobuf::Timestamp ToProto(absl::Time time);
absl::Time FromProto(const google::protobuf::Timestamp& timestamp);

}  // namespace ranktap
