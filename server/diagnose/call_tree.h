// Merges call stacks from many ranks into one tree. The GetCallTree query
// (server/query/inspections.cc) uses it.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/wire/rank_list.h"
#include "ranktap/v1/stacks.pb.h"

namespace ranktap::diagnose {

// Merges nodes' answers to one inspection, in any order.
class CallTree {
 public:
  explicit CallTree(RankList ranks = {}) : ranks_(std::move(ranks)) {}

  void Add(const v1::Stacks& stacks);
  // All but its `inspection`.
  v1::CallTree Encode() const;

 private:
  struct Tally {
    uint64_t count = 0;
    uint64_t self_count = 0;
    uint64_t time_ns = 0;
    uint64_t self_time_ns = 0;
  };

  struct Node {
    void Add(int rank, const Tally& tally);

    size_t frame = 0;
    std::string state;
    std::vector<size_t> children;
    std::vector<int> ranks;
    v1::CallTree::Node figures;
  };

  // The roots of the tree, of the flat list, and of a tree for each MPI function.
  static constexpr size_t kTree = 0;
  static constexpr size_t kFlat = 1;
  static constexpr size_t kByFunction = 2;

  size_t Intern(const v1::Frame& frame);
  size_t Child(size_t parent, size_t frame, const std::string& state);
  std::vector<size_t> Sorted(std::vector<size_t> siblings) const;
  void AddUses(v1::CallTree& tree) const;
  v1::CallTree::Node Encode(const Node& node, int depth) const;

  const RankList ranks_;
  std::vector<v1::Frame> frames_;
  absl::flat_hash_map<std::string, size_t> frame_places_;
  std::vector<Node> nodes_{3};
  absl::flat_hash_map<std::tuple<size_t, size_t, std::string>, size_t> node_places_;
  std::map<std::string, std::set<int>> caveats_;
  v1::CallTree totals_;
};

}  // namespace ranktap::diagnose
