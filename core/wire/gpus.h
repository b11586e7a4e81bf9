// A job's GPUs, gathered from what its ranks tell of them. Findings, reports, exports and /metrics
// all list them from here.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "ranktap/v1/model.pb.h"

namespace ranktap {

struct JobGpu {
  // "GPU 2 of n17".
  std::string Name() const { return "GPU " + std::to_string(gpu.number()) + " of " + node; }

  std::string node;
  v1::Gpu gpu;             // The latest word on it.
  std::vector<int> ranks;  // Those that use it.
};

class JobGpus {
 public:
  static std::vector<JobGpu> Of(const auto& ranks) {
    JobGpus all;
    for (const v1::Rank& rank : ranks) all.Add(rank);
    return all.List();
  }

  // In order of rank.
  void Add(const v1::Rank& rank) {
    for (const v1::Gpu& gpu : rank.gpus()) {
      JobGpu& known = gpus_[{rank.node(), gpu.number()}];
      known.node = rank.node();
      if (gpu.watched_ns() >= known.gpu.watched_ns()) known.gpu = gpu;
      if (gpu.is_used()) known.ranks.push_back(rank.rank());
    }
  }

  // By node and number.
  std::vector<JobGpu> List() const {
    std::vector<JobGpu> list;
    list.reserve(gpus_.size());
    for (const auto& [key, gpu] : gpus_) list.push_back(gpu);
    return list;
  }

 private:
  std::map<std::pair<std::string, int>, JobGpu> gpus_;
};

}  // namespace ranktap
