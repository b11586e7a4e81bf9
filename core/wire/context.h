// A job's context (see v1::Job) as the collector and the commands read it.

#pragma once

#include <string>

#include "ranktap/v1/model.pb.h"

namespace ranktap {

// The keys that are no variables.
inline constexpr const char* kContextKeys[] = {
    "ranks_per_node", "cores_per_rank", "threads_per_rank", "unused_cores",
    "gpus",           "cpu_model",      "kernel",           "modules"};

// Empty if it has none.
inline std::string ContextOf(const v1::Job& job, const std::string& key) {
  const auto found = job.context().find(key);
  return found == job.context().end() ? "" : found->second;
}

inline bool IsVariable(const std::string& key) { return key[0] >= 'A' && key[0] <= 'Z'; }

}  // namespace ranktap
