// The source of what the kernel tells of a whole process: its CPU time, its wait for a core, its
// peak memory, and the cores and memory that it may use.

#pragma once

#include "client/agent/sources/source.h"

namespace ranktap::agent {

class ProcessSource : public Source {
 public:
  explicit ProcessSource(const Subject& rank);

  void Read(Figures& totals) override;
  void Describe(v1::Rank& rank) const override { *rank.mutable_resources() = resources_; }

 private:
  const Subject& rank_;
  const uint64_t queue_time_at_start_;
  v1::Resources resources_;
  // As of the last reading.
  std::string first_cores_;
  int threads_bound_ = 0;
};

}  // namespace ranktap::agent
