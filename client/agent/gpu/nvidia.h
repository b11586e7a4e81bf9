// Reads NVIDIA's GPUs, through NVML. Any call may hang or crash, so only the helper uses this.

#pragma once

#include <vector>

#include "client/agent/gpu/nvml.h"
#include "client/agent/gpu/reading.h"

namespace ranktap::gpu {

class NvidiaGpus {
 public:
  // With no library or no driver, there are none.
  NvidiaGpus();

  bool was_refused() const { return was_refused_; }
  void Read(std::vector<Reading>& readings);

 private:
  struct Gpu {
    nvml::Device device;
    Reading lasting;  // What does not change, and its errors.
    bool is_lost = false;
  };

  // Returns NVML's status, or -1 if it has no such function.
  int Call(const char* function, auto... arguments) const;
  void CountErrors();
  Reading Read(Gpu& gpu) const;

  void* library_ = nullptr;
  bool was_refused_ = false;
  nvml::EventSet events_ = nullptr;
  std::vector<Gpu> gpus_;
};

}  // namespace ranktap::gpu
