// Adds up the readings of one GPU. The GpuWatch has one for each.

#pragma once

#include <optional>

#include "client/agent/gpu/reading.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::gpu {

class DeviceTally {
 public:
  void Add(const Reading& reading);

  // All but what has to do with ranks.
  const v1::Gpu& totals() const { return totals_; }
  // After Add().
  const Reading& latest() const { return *latest_; }

  // For the share of some stretch: the difference of a sum, over that of its time.
  struct Mean {
    void Add(double value, double weight);

    double sum = 0;
    double time_ns = 0;
  };
  const Mean& busy() const { return busy_; }
  const Mean& slowed() const { return slowed_; }

 private:
  std::optional<Reading> latest_;
  v1::Gpu totals_;
  Mean busy_, slowed_, clock_;
};

}  // namespace ranktap::gpu
