#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "core/wire/window.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap::load {

// A job that does not exist: ranks that step together, compute in regions with 5% noise, exchange
// halos with their neighbours, and wait for the slowest in an allreduce.
struct Shape {
  int ranks() const { return nodes * ranks_per_node; }

  int nodes = 0;
  int ranks_per_node = 0;
  int regions = 0;
  int64_t period_ns = 0;
  std::vector<int> stragglers;  // These ranks compute half as long again.
};

class SimulatedNode {
 public:
  SimulatedNode(const Shape& shape, int number);

  uint64_t id() const { return number_ + 1; }
  const std::vector<v1::Path>& paths() const { return paths_; }

  // Advances the ranks through these periods.
  Window Step(int64_t first_period, int64_t last_period);
  // `index` counts this node's ranks, whose numbers and peers are moved on by `shift`.
  v1::Snapshot SnapshotOf(int index, v1::Rank::State state, int shift);

 private:
  struct Rank {
    Profile profile;
    Figures vitals;
  };

  uint64_t Declare(uint64_t parent, v1::Kind kind, const std::string& name, uint64_t offset = 0);
  void StepRank(int index, Window& window);

  const Shape& shape_;
  const int number_;
  std::mt19937_64 random_;
  std::vector<v1::Path> paths_;
  uint64_t root_;
  uint64_t halo_;
  uint64_t allreduce_;
  uint64_t peers_;
  std::vector<uint64_t> regions_;
  std::vector<Rank> ranks_;
  uint64_t revision_ = 0;
};

}  // namespace ranktap::load
