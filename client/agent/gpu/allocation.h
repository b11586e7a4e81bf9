// Which of a node's GPUs a rank was given, as its environment tells. The GpuWatch uses it to leave
// out devices that are other jobs'.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/agent/gpu/reading.h"
#include "client/agent/proc/process.h"

namespace ranktap::gpu {

class Allocation {
 public:
  explicit Allocation(const agent::Environment& environment);

  // With no word on it, a job that uses any GPU is taken to have them all.
  bool Has(const Reading& device, bool job_uses_any) const;
  // Whether the rank can see no other.
  bool IsOnly(const Reading& device) const;

 private:
  using List = std::optional<std::vector<std::string>>;

  const List& ListFor(const Reading& device) const { return device.is_amd ? amd_ : nvidia_; }

  List nvidia_, amd_;
  int slurm_count_ = -1;
};

}  // namespace ranktap::gpu
