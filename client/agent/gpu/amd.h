// Reads AMD's GPUs, from the files of the kernel's amdgpu driver. A read may wait for the device,
// so only the helper uses this.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "client/agent/gpu/reading.h"

namespace ranktap::gpu {

class AmdGpus {
 public:
  // `root` stands for "/", for tests.
  explicit AmdGpus(std::filesystem::path root = "/");

  void Read(std::vector<Reading>& readings);

 private:
  struct Gpu {
    std::filesystem::path folder;
    std::filesystem::path sensors;
    std::string compute_id;  // By which the driver lists what processes use; may be empty.
    Reading lasting;         // What does not change, and its errors.
    double first_errors = NAN;
  };

  void ReadUsers(const Gpu& gpu, Reading& reading) const;

  const std::filesystem::path root_;
  std::vector<Gpu> gpus_;
  int rounds_ = 0;
};

}  // namespace ranktap::gpu
