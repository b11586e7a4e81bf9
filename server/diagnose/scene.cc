#include "server/diagnose/scene.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/algorithm/container.h"
#include "absl/strings/strip.h"
#include "core/model/gpu_calls.h"
#include "core/text/text.h"
#include "core/wire/finding.h"
#include "core/wire/observed.h"
#include "core/wire/rank_list.h"
#include "server/diagnose/observed_stall.h"
#include "server/diagnose/wait_graph.h"

namespace ranktap::diagnose {
namespace {

constexpr size_t kMostGroups = 100;
constexpr int kMostAlone = 12;

struct Gathering {
  v1::Scene::Group group;
  std::vector<int> ranks;
};

// The finding that stops the job, or an empty one.
const v1::Finding& Gravest(const Findings& findings) {
  const auto found = absl::c_find_if(findings, StopsJob);
  return found == findings.end() ? v1::Finding::default_instance() : *found;
}

std::vector<const v1::Place*> PlacesByRank(const JobFacts& known) {
  std::vector<const v1::Place*> places(known.job.ranks());
  for (const Node& node : known.nodes) {
    for (const v1::Heartbeat::Crowd& crowd : node.heartbeat.crowds()) {
      for (int rank : crowd.ranks()) places[rank] = &crowd.place();
    }
    for (const v1::Standing& standing : node.heartbeat.standings())
      places[standing.rank()] = &standing.place();
  }
  for (const v1::Rank& rank : known.ranks) {
    const v1::Place*& place = places[rank.rank()];
    if (rank.state() != v1::Rank::RUNNING || place == nullptr) place = &rank.last_place();
  }
  return places;
}

v1::Scene::Group GroupOf(const JobFacts& known, const WaitStates& wait_states, const v1::Rank& rank,
                         const v1::Place& place) {
  v1::Scene::Group group;
  group.set_state(rank.state());
  group.set_ending(rank.ending());
  group.set_function(place.function());
  group.set_region(place.region());
  group.set_site(std::string(absl::StripPrefix(AtSite(known.paths, place.site()), " at ")));
  if (!place.caller().empty()) group.set_site(place.caller());
  if (rank.state() == v1::Rank::RUNNING) {
    const bool is_unknown = wait_states.wait_state(rank.rank()) == WaitState::kUnknown;
    group.set_is_unread(is_unknown && IsUnread(rank));
    group.set_is_silent(is_unknown && !group.is_unread());
    group.set_activity(wait_states.standing(rank.rank()).activity());
    group.set_idle_ns(wait_states.standing(rank.rank()).idle_ns());
    if (const std::string& call = wait_states.standing(rank.rank()).system_call();
        IsGpuWait(call)) {
      group.set_activity(v1::Standing::BLOCKED);
      group.set_function(call);
    }
  }
  return group;
}

std::vector<Gathering> Gather(const JobFacts& known, const WaitStates& wait_states,
                              const v1::Finding& gravest) {
  const std::vector<const v1::Place*> places = PlacesByRank(known);
  std::map<std::pair<int, std::string>, size_t> numbers;
  // Most ranks share all that their group is made from with others.
  absl::flat_hash_map<std::tuple<const v1::Place*, const v1::Standing*, WaitState, int>, size_t>
      met;
  std::vector<Gathering> all;
  for (const v1::Rank& rank : known.ranks) {
    const bool is_blamed = absl::c_binary_search(gravest.ranks(), rank.rank());
    const bool is_plain = !is_blamed && !rank.is_observed() && rank.ending().empty();
    const std::tuple makings(places[rank.rank()], &wait_states.standing(rank.rank()),
                             wait_states.wait_state(rank.rank()), int{rank.state()});
    if (const auto found = met.find(makings); is_plain && found != met.end()) {
      all[found->second].ranks.push_back(rank.rank());
      continue;
    }
    v1::Scene::Group group = GroupOf(known, wait_states, rank, *places[rank.rank()]);
    group.set_is_blamed(is_blamed);
    const int64_t idle_ns = group.idle_ns();
    group.clear_idle_ns();
    const bool is_alone = group.is_blamed() && gravest.ranks_size() <= kMostAlone;
    const auto [number, is_new] =
        numbers.try_emplace({is_alone ? rank.rank() : -1, group.SerializeAsString()}, all.size());
    if (is_new) all.push_back({std::move(group), {}});
    if (is_plain) met[makings] = number->second;
    Gathering& gathering = all[number->second];
    gathering.group.set_idle_ns(is_new ? idle_ns : std::min(gathering.group.idle_ns(), idle_ns));
    gathering.ranks.push_back(rank.rank());
  }
  absl::c_stable_sort(all, [](const Gathering& a, const Gathering& b) {
    return std::tuple(a.group.is_blamed(), a.ranks.size()) >
           std::tuple(b.group.is_blamed(), b.ranks.size());
  });
  return all;
}

}  // namespace

v1::Scene SceneOf(const JobFacts& known, const Findings& findings) {
  return SceneOf(known, Gravest(findings));
}

v1::Scene SceneOf(const JobFacts& known, const v1::Finding& gravest) {
  const WaitStates wait_states(known);
  v1::Scene scene;
  std::vector<int> group_of(wait_states.size(), -1);
  for (Gathering& gathering : Gather(known, wait_states, gravest)) {
    const auto count = static_cast<int>(gathering.ranks.size());
    if (scene.groups_size() == kMostGroups) {
      scene.set_omitted_ranks(scene.omitted_ranks() + count);
      continue;
    }
    for (int rank : gathering.ranks) group_of[rank] = scene.groups_size();
    gathering.group.set_rank_count(count);
    *gathering.group.mutable_ranks() = RangesOf(gathering.ranks, 32);
    *scene.add_groups() = std::move(gathering.group);
  }
  if (!IsHang(gravest.kind())) return scene;

  std::vector<int> waiting = wait_states.RanksThatAre(WaitState::kWaiting);
  // A rank in MPI_Finalize waits for all others, which says something only if it left too soon.
  for (int rank : wait_states.RanksThatAre(WaitState::kFinalizing)) {
    if (!absl::c_binary_search(gravest.ranks(), rank)) waiting.push_back(rank);
  }
  const bool is_estimate = RestsOnLooks(known);
  if (is_estimate) waiting.clear();
  for (const auto& [from, to] :
       WaitGraph(wait_states, waiting, WaitGraph::Edges::kLikely).Between(group_of))
    scene.mutable_groups(from)->add_waits_for(to);
  // The graph leads to those that have yet to make a collective, and not to those that made
  // another.
  for (v1::Scene::Group& group : *scene.mutable_groups()) {
    const bool is_left_waiting =
        (is_estimate || gravest.kind() == v1::Finding::MISMATCH) && !group.is_blamed() &&
        group.waits_for().empty() &&
        wait_states.wait_state(group.ranks(0).first()) == WaitState::kWaiting;
    for (int to = 0; is_left_waiting && to < scene.groups_size() && scene.groups(to).is_blamed();
         ++to)
      group.add_waits_for(to);
  }
  return scene;
}

std::vector<std::string> WaitsIn(const v1::Scene& scene) {
  constexpr size_t kMostLines = 5;
  constexpr int kMostNamed = 3;
  const auto who = [](const v1::Scene::Group& group) {
    if (group.ranks_size() > 4) return Plural(group.rank_count(), "rank");
    return (group.rank_count() == 1 ? "rank " : "ranks ") + FormatRanks(group.ranks());
  };
  std::vector<std::string> lines;
  for (const v1::Scene::Group& group : scene.groups()) {
    if (group.waits_for().empty() || lines.size() == kMostLines) continue;
    std::string& line =
        lines.emplace_back(who(group) + (group.rank_count() == 1 ? " waits for " : " wait for "));
    for (int i = 0; i < std::min(group.waits_for_size(), kMostNamed); ++i) {
      const v1::Scene::Group& awaited = scene.groups(group.waits_for(i));
      line += (i == 0 ? "" : " and ") +
              (&awaited == &group && group.rank_count() > 1 ? "each other" : who(awaited));
    }
    if (group.waits_for_size() > kMostNamed) line += " and others";
  }
  return lines;
}

}  // namespace ranktap::diagnose
