#include "server/diagnose/call_tree.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "absl/container/flat_hash_set.h"
#include "core/wire/source.h"
#include "server/diagnose/uses.h"

namespace ranktap::diagnose {
namespace {

constexpr char kOtherThreads[] = "(other threads)";
constexpr size_t kMostNodes = 2000;
constexpr size_t kMostFunctions = 500;
constexpr int kMostRanges = 32;
constexpr int kMostCaveats = 20;
constexpr int kMostCaveatRanks = 1000;

void Widen(v1::Spread& spread, bool is_first, int rank, uint64_t value) {
  spread.set_total(spread.total() + value);
  if (is_first || std::pair(value, rank) < std::pair(spread.min(), spread.min_rank())) {
    spread.set_min(value);
    spread.set_min_rank(rank);
  }
  if (is_first || std::pair(value, -rank) > std::pair(spread.max(), -spread.max_rank())) {
    spread.set_max(value);
    spread.set_max_rank(rank);
  }
}

}  // namespace

void CallTree::Node::Add(int rank, const Tally& tally) {
  figures.set_count(figures.count() + tally.count);
  figures.set_self_count(figures.self_count() + tally.self_count);
  Widen(*figures.mutable_time_ns(), ranks.empty(), rank, tally.time_ns);
  Widen(*figures.mutable_self_time_ns(), ranks.empty(), rank, tally.self_time_ns);
  ranks.push_back(rank);
}

void CallTree::Add(const v1::Stacks& stacks) {
  v1::Frame other_threads;
  other_threads.set_owner(v1::Frame::REMARK);
  other_threads.set_function(kOtherThreads);
  std::vector<size_t> places;
  for (const v1::Frame& frame : stacks.frames()) places.push_back(Intern(frame));

  // A rank is on one node, so its tallies are whole by the end of this answer.
  absl::flat_hash_map<std::pair<size_t, int>, Tally> tallies;
  for (const v1::Stacks::Stack& stack : stacks.stacks()) {
    std::map<size_t, bool> visited;  // And whether the stack ends there. Recursion counts once.
    size_t node = stack.is_other_thread() ? Child(kTree, Intern(other_threads), "") : kTree;
    visited[kTree] = visited[node] = false;
    for (int i = 0; i < stack.frames_size(); ++i) {
      const bool is_last = i + 1 == stack.frames_size();
      const size_t frame = places[stack.frames(i)];
      visited[node = Child(node, frame, is_last ? stack.state() : "")] = is_last;
      if (stacks.inspection().kind() == v1::Inspection::SAMPLE)
        visited[Child(kFlat, frame, "")] = is_last;
    }
    if (stacks.inspection().kind() == v1::Inspection::CALLERS && !stack.frames().empty()) {
      visited[node = Child(kByFunction, places[*stack.frames().rbegin()], "")] = false;
      for (uint32_t frame : stack.frames()) visited[node = Child(node, places[frame], "")] = false;
    }
    for (int i = 0; i < stack.ranks_size(); ++i) {
      if (!Includes(ranks_, stack.ranks(i))) continue;
      for (const auto& [place, is_own] : visited) {
        Tally& tally = tallies[{place, stack.ranks(i)}];
        tally.count += stack.counts(i);
        tally.time_ns += stack.time_ns(i);
        tally.self_count += is_own ? stack.counts(i) : 0;
        tally.self_time_ns += is_own ? stack.time_ns(i) : 0;
      }
    }
  }
  for (const auto& [key, tally] : tallies) nodes_[key.first].Add(key.second, tally);

  for (const v1::Caveat& caveat : stacks.caveats()) {
    for (int rank : caveat.ranks()) {
      if (Includes(ranks_, rank)) caveats_[caveat.text()].insert(rank);
    }
  }
  for (int rank : stacks.ranks())
    totals_.set_ranks(totals_.ranks() + (Includes(ranks_, rank) ? 1 : 0));
  totals_.set_elapsed_ns(std::max(totals_.elapsed_ns(), stacks.elapsed_ns()));
  if (ranks_.empty()) totals_.set_cpu_time_ns(totals_.cpu_time_ns() + stacks.cpu_time_ns());
}

v1::CallTree CallTree::Encode() const {
  v1::CallTree tree = totals_;
  tree.set_count(nodes_[kTree].figures.count());
  tree.set_time_ns(static_cast<int64_t>(nodes_[kTree].figures.time_ns().total()));

  // A node is weighed only once its parent is kept.
  absl::flat_hash_set<size_t> kept;
  std::priority_queue<std::tuple<uint64_t, size_t, size_t>> next;
  for (next.emplace(0, 0, kTree); !next.empty() && kept.size() <= kMostNodes;) {
    const size_t place = std::get<2>(next.top());
    next.pop();
    kept.insert(place);
    for (size_t child : Sorted(nodes_[place].children))
      next.emplace(nodes_[child].figures.time_ns().total(), nodes_[child].ranks.size(), child);
  }
  const std::function<void(size_t, int)> add_children = [&](size_t parent, int depth) {
    for (size_t child : Sorted(nodes_[parent].children)) {
      if (kept.contains(child)) {
        *tree.add_nodes() = Encode(nodes_[child], depth);
      } else {
        tree.set_omitted_nodes(tree.omitted_nodes() + 1);
      }
      add_children(child, depth + 1);
    }
  };
  add_children(kTree, 0);

  std::vector<size_t> functions = Sorted(nodes_[kFlat].children);
  std::ranges::stable_sort(functions, std::greater(), [&](size_t place) {
    return nodes_[place].figures.self_time_ns().total();
  });
  functions.resize(std::min(functions.size(), kMostFunctions));
  for (size_t place : functions) *tree.add_functions() = Encode(nodes_[place], 0);
  AddUses(tree);

  for (const auto& [text, ranks] : caveats_) {
    if (tree.caveats_size() == kMostCaveats) break;
    v1::Caveat& caveat = *tree.add_caveats();
    caveat.set_text(text);
    for (int rank : ranks) {
      if (caveat.ranks_size() < kMostCaveatRanks) caveat.add_ranks(rank);
    }
  }
  return tree;
}

void CallTree::AddUses(v1::CallTree& tree) const {
  constexpr size_t kMostUses = 12;  // Of each function.
  const PathTree paths = {
      [&](size_t node) { return Sorted(nodes_[node].children); },
      [&](size_t node) { return nodes_[node].figures.time_ns().total(); },
      [&](size_t node) -> const v1::Frame& { return frames_[nodes_[node].frame]; }};
  for (size_t function : Sorted(nodes_[kByFunction].children)) {
    *tree.add_functions() = Encode(nodes_[function], 0);
    std::vector<Use> uses = UsesUnder(function, paths);
    uses.resize(std::min(uses.size(), kMostUses));
    for (const Use& use : uses) {
      (*tree.add_functions() = Encode(nodes_[use.node], 1)).set_place(use.caller);
      for (size_t i = use.path.size(); i-- > 0;) {
        v1::CallTree::Node& caller = *tree.add_functions();
        caller.set_depth(2);
        caller.set_place(PlaceOf(*caller.mutable_frame() = paths.frame(use.path[i])));
      }
    }
  }
}

size_t CallTree::Intern(const v1::Frame& frame) {
  const auto [entry, is_new] = frame_places_.try_emplace(frame.SerializeAsString(), frames_.size());
  if (is_new) frames_.push_back(frame);
  return entry->second;
}

size_t CallTree::Child(size_t parent, size_t frame, const std::string& state) {
  const auto [entry, is_new] = node_places_.try_emplace({parent, frame, state}, nodes_.size());
  if (is_new) {
    nodes_[parent].children.push_back(nodes_.size());
    nodes_.push_back({frame, state});
  }
  return entry->second;
}

// Less those that only ranks outside the selection have.
std::vector<size_t> CallTree::Sorted(std::vector<size_t> siblings) const {
  std::erase_if(siblings, [&](size_t place) { return nodes_[place].ranks.empty(); });
  std::ranges::sort(siblings, {}, [&](size_t place) {
    const Node& node = nodes_[place];
    const v1::Frame& frame = frames_[node.frame];
    return std::make_tuple(~node.figures.time_ns().total(), frame.function() == kOtherThreads,
                           node.ranks.size(), node.figures.time_ns().min_rank(),
                           std::cref(frame.function()), frame.line(), std::cref(node.state));
  });
  return siblings;
}

v1::CallTree::Node CallTree::Encode(const Node& node, int depth) const {
  v1::CallTree::Node encoded = node.figures;
  std::vector<int> ranks = node.ranks;
  std::ranges::sort(ranks);
  encoded.set_depth(depth);
  *encoded.mutable_frame() = frames_[node.frame];
  encoded.set_place(PlaceOf(encoded.frame()));
  encoded.set_state(node.state);
  encoded.set_rank_count(static_cast<int>(ranks.size()));
  *encoded.mutable_ranks() = RangesOf(ranks, kMostRanges);
  return encoded;
}

}  // namespace ranktap::diagnose
