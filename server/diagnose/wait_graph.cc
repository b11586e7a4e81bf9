#include "server/diagnose/wait_graph.h"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <boost/range/iterator_range.hpp>
#include <map>

namespace ranktap::diagnose {
namespace {

using Graph = boost::compressed_sparse_row_graph<boost::bidirectionalS>;

// If each rank is in a different collective, as in a pipeline of broadcasts, edges grow with the
// square of the ranks. Past this many, a wait on a new set of ranks counts as unknown.
constexpr size_t kMostEdges = 20'000'000;

Graph GraphOf(const std::vector<std::pair<int, int>>& edges, int vertices) {
  return {boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(),
          static_cast<size_t>(vertices)};
}

}  // namespace

WaitGraph::WaitGraph(const WaitStates& wait_states, const std::vector<int>& ranks, Edges edges)
    : wait_states_(wait_states),
      ranks_(ranks),
      kind_(edges),
      is_all_known_(wait_states.RanksThatAre(WaitState::kUnknown).empty()),
      does_any_advance_(!wait_states.RanksThatAre(WaitState::kAdvancing).empty()),
      vertices_(wait_states.size() + 3) {
  std::vector<const Wait*> scratch;
  for (int rank : ranks) AddWaits(rank, scratch);
}

void WaitGraph::AddWaits(int rank, std::vector<const Wait*>& waits) {
  if (wait_states_.wait_state(rank) == WaitState::kFinalizing) {
    const auto [set, is_new] = sets_.try_emplace({kWorld, UINT64_MAX}, vertices_);
    edges_.emplace_back(rank, set->second);
    if (!is_new) return;
    for (int other = 0; other < wait_states_.size(); ++other) {
      if (wait_states_.wait_state(other) != WaitState::kFinalizing)
        edges_.emplace_back(vertices_, other);
    }
    ++vertices_;
    return;
  }
  waits.clear();

  for (const Wait& wait : wait_states_.standing(rank).waits()) waits.push_back(&wait);
  if (wait_states_.standing(rank).may_await_outsider()) {
    edges_.emplace_back(rank, unknown());
    std::erase_if(waits, [](const Wait* wait) {
      return wait->kind() == Wait::KIND_UNSPECIFIED || wait->peer() < 0;
    });
  } else if (waits.empty()) {
    waits.push_back(&Wait::default_instance());
  }
  const auto keep_only_if_any = [&](auto is_likely) {
    if (std::ranges::any_of(waits, is_likely)) std::erase_if(waits, std::not_fn(is_likely));
  };
  keep_only_if_any([&](const Wait* wait) {
    const int peer = wait_states_.PeerOf(*wait);
    return peer < 0 || wait_states_.wait_state(peer) != WaitState::kFinalizing;
  });
  if (kind_ == Edges::kLikely) {
    std::erase_if(waits, [&](const Wait* wait) { return IsMatched(rank, *wait); });
    keep_only_if_any([](const Wait* wait) { return wait->kind() != Wait::SEND; });
    keep_only_if_any([&](const Wait* wait) { return !IsAhead(rank, *wait); });
  }
  for (const Wait* wait : waits) {
    const int target = TargetOf(*wait);
    edges_.emplace_back(rank, target);
  }
}

// Whether the peer is in the other half of the same message, which is then on its way or done.
bool WaitGraph::IsMatched(int rank, const Wait& wait) const {
  const int peer = wait_states_.PeerOf(wait);
  return peer >= 0 && wait.kind() != Wait::TARGET &&
         std::ranges::any_of(wait_states_.standing(peer).waits(), [&](const Wait& theirs) {
           return theirs.kind() == (wait.kind() == Wait::SEND ? Wait::RECEIVE : Wait::SEND) &&
                  theirs.communicator() == wait.communicator() &&
                  (theirs.peer() < 0 || wait_states_.PeerOf(theirs) == rank) &&
                  (theirs.tag() == wait.tag() || std::min(theirs.tag(), wait.tag()) < 0);
         });
}

// A peer that has come round to the same place once more has done its part for this round.
bool WaitGraph::IsAhead(int rank, const Wait& wait) const {
  const int peer = wait_states_.PeerOf(wait);
  if (peer < 0) return false;
  const v1::Standing& ours = wait_states_.standing(rank);
  const v1::Standing& theirs = wait_states_.standing(peer);
  return theirs.activity() == v1::Standing::BLOCKED &&
         theirs.place().site() == ours.place().site() && theirs.visits() > ours.visits();
}

int WaitGraph::TargetOf(const Wait& wait) {
  const bool is_message = wait.kind() == Wait::SEND || wait.kind() == Wait::RECEIVE;
  if (is_message && wait.peer() >= 0) {
    const int peer = wait_states_.PeerOf(wait);
    return peer >= 0 ? peer : Unheard();
  }
  if (wait.kind() == Wait::TARGET) {
    // A target that is inside MPI serves its window, so the wait is for a lock that any may hold.
    const int peer = wait_states_.PeerOf(wait);
    const bool is_in_mpi = peer >= 0 && (wait_states_.wait_state(peer) == WaitState::kWaiting ||
                                         wait_states_.wait_state(peer) == WaitState::kFinalizing);
    return peer >= 0 && !is_in_mpi ? peer : TargetOf(Wait::default_instance());
  }
  const std::pair key(wait.communicator(), wait.sequence());
  if (const auto known = sets_.find(key); known != sets_.end()) return known->second;
  if (edges_.size() > kMostEdges) return unknown();
  const WaitStates::Communicator& communicator =
      wait_states_.communicator(key.first == 0 ? kWorld : key.first);
  return sets_[key] = wait.kind() == Wait::COLLECTIVE ? Lacking(communicator, wait.sequence())
                                                      : AnyOf(communicator);
}

int WaitGraph::Lacking(const WaitStates::Communicator& communicator, uint64_t sequence) {
  for (const WaitStates::Member& member : communicator.members) {
    // In a collective write, a few members may write for all.
    if (member.membership == nullptr || member.membership->collectives() < sequence ||
        wait_states_.wait_state(member.rank) == WaitState::kInFiles)
      edges_.emplace_back(vertices_, member.rank);
  }
  if (std::ssize(communicator.members) < communicator.size)
    edges_.emplace_back(vertices_, Unheard());
  return vertices_++;
}

// One member that goes on is enough to end such a wait, and then none of the rest is to blame.
int WaitGraph::AnyOf(const WaitStates::Communicator& communicator) {
  if (std::ssize(communicator.members) < communicator.size) return Unheard();
  for (const WaitStates::Member& member : communicator.members) {
    if (wait_states_.wait_state(member.rank) == WaitState::kAdvancing) return advancing();
    if (wait_states_.wait_state(member.rank) == WaitState::kUnknown) return unknown();
  }
  for (const WaitStates::Member& member : communicator.members) {
    if (wait_states_.wait_state(member.rank) != WaitState::kFinalizing)
      edges_.emplace_back(vertices_, member.rank);
  }
  return vertices_++;
}

// The vertex for a member that has not listed its communicator. Only ranks that stand still do so,
// so it is taken to be one that advances, if there is any.
int WaitGraph::Unheard() const {
  return !is_all_known_ ? unknown() : does_any_advance_ ? advancing() : untraced();
}

std::vector<int> WaitGraph::WaitingFor(const std::vector<int>& targets) const {
  const Graph graph = GraphOf(edges_, vertices_);
  std::vector<bool> waits(vertices_);
  for (std::vector<int> next = targets; !next.empty();) {
    const auto target = static_cast<size_t>(next.back());
    next.pop_back();
    for (const auto& edge : boost::make_iterator_range(in_edges(target, graph))) {
      const auto waiter = static_cast<int>(source(edge, graph));
      if (!waits[waiter]) next.push_back(waiter);
      waits[waiter] = true;
    }
  }
  std::vector<int> waiting = ranks_;
  std::erase_if(waiting, [&](int rank) { return !waits[rank]; });
  return waiting;
}

std::vector<int> WaitGraph::WaitedFor(const std::vector<int>& candidates) const {
  std::vector<bool> is_target(vertices_);
  for (const auto& [waiter, target] : edges_) is_target[target] = true;
  std::vector<int> waited_for = candidates;
  std::erase_if(waited_for, [&](int rank) { return !is_target[rank]; });
  return waited_for;
}

std::set<std::pair<int, int>> WaitGraph::Between(const std::vector<int>& group_of) const {
  std::map<int, std::set<int>> targets_of_groups;
  std::map<int, std::set<int>> groups_of_sets;
  for (const auto& [waiter, target] : edges_) {
    if (waiter < advancing()) targets_of_groups[group_of[waiter]].insert(target);
    if (waiter > untraced() && target < advancing())
      groups_of_sets[waiter].insert(group_of[target]);
  }
  std::set<std::pair<int, int>> between;
  for (const auto& [group, targets] : targets_of_groups) {
    for (int target : targets) {
      if (target < advancing()) between.emplace(group, group_of[target]);
      if (target <= untraced()) continue;
      for (int other : groups_of_sets[target]) between.emplace(group, other);
    }
  }
  std::erase_if(between, [](auto edge) { return edge.first < 0 || edge.second < 0; });
  return between;
}

std::vector<WaitGraph::Knot> WaitGraph::Knots() const {
  // A collective that lacks nobody leads nowhere.
  std::vector<bool> leads_on(vertices_);
  for (const auto& [waiter, target] : edges_) leads_on[waiter] = true;
  std::vector<std::pair<int, int>> edges = edges_;
  std::erase_if(edges,
                [&](auto edge) { return edge.second > unknown() && !leads_on[edge.second]; });

  const Graph graph = GraphOf(edges, vertices_);
  std::vector<int> part(vertices_);
  std::vector<Knot> knots(boost::strong_components(
      graph, boost::make_iterator_property_map(part.begin(), get(boost::vertex_index, graph))));
  std::vector<bool> has_exit(knots.size());
  for (const auto& [waiter, target] : edges) {
    if (part[waiter] != part[target]) has_exit[part[waiter]] = true;
    if (part[waiter] == part[target]) knots[part[waiter]].is_cycle = true;
  }
  if (const auto anyone = sets_.find({0, 0}); anyone != sets_.end())
    knots[part[anyone->second]].is_guess = true;
  for (int rank : ranks_) {
    if (!has_exit[part[rank]]) knots[part[rank]].ranks.push_back(rank);
  }
  std::erase_if(knots, [](const Knot& knot) { return knot.ranks.empty(); });
  return knots;
}

}  // namespace ranktap::diagnose
