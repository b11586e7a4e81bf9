// The source of the figures of the GPUs that a rank uses. See GpuWatch.

#pragma once

#include "client/agent/gpu/gpu_watch.h"
#include "client/agent/sources/source.h"

namespace ranktap::agent {

class GpuSource : public Source {
 public:
  // The watch must have the rank already.
  explicit GpuSource(const Subject& rank) : watch_(*rank.watches.gpus), pid_(rank.process.pid()) {}

  void Read(Figures& totals) override;
  void Describe(v1::Rank& rank) const override { watch_.Describe(pid_, rank); }

 private:
  // A share of the device's time, laid on the rank's.
  struct Share {
    double Follow(gpu::DeviceTally::Mean now, double time_ns);

    gpu::DeviceTally::Mean before;
    double latest = 0;
    double total_ns = 0;
  };

  gpu::GpuWatch& watch_;
  const pid_t pid_;
  double time_ns_ = 0;
  Share busy_, slowed_;
};

}  // namespace ranktap::agent
