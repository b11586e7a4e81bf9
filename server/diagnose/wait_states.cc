#include "server/diagnose/wait_states.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/model/path.h"
#include "core/os/clock.h"
#include "core/wire/observed.h"
#include "server/diagnose/assess.h"

namespace ranktap::diagnose {
namespace {

WaitState WaitStateOf(const v1::Standing& standing, int64_t limit_ns) {
  if (standing.idle_ns() < limit_ns) return WaitState::kAdvancing;
  const bool is_writing = standing.io_idle_ns() < limit_ns;
  // In a file call, even a few bytes are no log.
  const bool moves_bytes = is_writing || SilentNs(standing) < limit_ns;
  switch (standing.activity()) {
    case v1::Standing::FINALIZING:
      return WaitState::kFinalizing;
    case v1::Standing::BLOCKED:
    case v1::Standing::POLLING:
      // Other calls read and write too, on MPI's own sockets.
      return moves_bytes && IsFileFunction(standing.place().function()) ? WaitState::kInFiles
                                                                        : WaitState::kWaiting;
    default:
      return is_writing ? WaitState::kInFiles : WaitState::kAbsent;
  }
}

}  // namespace

WaitStates::WaitStates(const JobFacts& known)
    : by_rank_(known.job.ranks()), standings_(known.job.ranks()) {
  const int64_t oldest_news_ns = absl::ToInt64Nanoseconds(SilenceThatIsAGap(known.job));
  absl::flat_hash_set<std::string> heard;
  for (const Node& node : known.nodes) {
    if (node.silent_ns > oldest_news_ns) continue;
    heard.insert(node.heartbeat.name());
    for (const v1::Standing& standing : node.heartbeat.standings()) {
      if (standing.rank() < size()) standings_[standing.rank()] = &standing;
    }
  }
  Communicator& world = communicators_[kWorld] = {size()};
  world.members.reserve(size());
  for (int rank = 0; rank < size(); ++rank) world.members.push_back({rank, nullptr});
  for (const v1::Rank& rank : known.ranks) {
    const int number = rank.rank();
    if (rank.state() == v1::Rank::FINISHED || rank.state() == v1::Rank::ENDED) {
      // An end is told at once, while the others' standings may be from before it.
      const bool is_old = FromProto(known.job.update_time()) - FromProto(rank.read_time()) >
                          absl::Nanoseconds(known.job.stall_after_ns() + oldest_news_ns);
      by_rank_[number] = is_old ? WaitState::kFinalizing : WaitState::kAdvancing;
    }

    if (rank.state() != v1::Rank::RUNNING || !heard.contains(rank.node())) continue;
    if (standings_[number] == nullptr && IsUnread(rank)) continue;
    by_rank_[number] = WaitStateOf(standing(number), known.job.stall_after_ns());
    for (const v1::Standing::Membership& membership : standing(number).memberships()) {
      Communicator& communicator = communicators_[membership.id()];
      if (communicator.size == 0) communicator.size = membership.size();
      if (membership.id() == kWorld) {
        communicator.members[number].membership = &membership;
      } else if (communicator.ranks_by_number.try_emplace(membership.number(), number).second) {
        communicator.members.push_back({number, &membership});
      }
    }
  }
  InferMembers();
}

// A rank that does not list a communicator is no member of it, if it stands and its list is whole.
// If only as many others are left as members are missing, those are the ones.
void WaitStates::InferMembers() {
  constexpr size_t kMostInferred = 16;
  absl::flat_hash_set<uint64_t> incomplete;
  for (const v1::Standing* standing : standings_) {
    for (int i = 0; standing != nullptr && i < standing->waits_size(); ++i) {
      const uint64_t id = standing->waits(i).communicator();
      if (id != kWorld && communicators_.contains(id) && incomplete.size() < kMostInferred &&
          std::ssize(communicators_[id].members) < communicators_[id].size)
        incomplete.insert(id);
    }
  }
  for (uint64_t id : incomplete) {
    Communicator& communicator = communicators_[id];
    std::vector<bool> is_listed(size());
    for (const Member& member : communicator.members) is_listed[member.rank] = true;
    std::vector<Member> members = communicator.members;
    for (int rank = 0; rank < size(); ++rank) {
      const bool has_whole_list = by_rank_[rank] != WaitState::kUnknown &&
                                  !standing(rank).memberships().empty() &&
                                  !standing(rank).has_more_memberships();
      if (!is_listed[rank] && (!has_whole_list || communicator.size == size()))
        members.push_back({rank, nullptr});
    }
    if (std::ssize(members) != communicator.size) continue;
    std::ranges::sort(members, {}, &Member::rank);
    if (members.size() == communicator.members.size() + 1)
      communicator.only_unnumbered = std::ranges::find(members, nullptr, &Member::membership)->rank;
    communicator.members = std::move(members);
  }
}

const v1::Standing& WaitStates::standing(int rank) const {
  return standings_[rank] != nullptr ? *standings_[rank] : v1::Standing::default_instance();
}

std::vector<int> WaitStates::RanksThatAre(WaitState wait_state) const {
  std::vector<int> ranks;
  for (int rank = 0; rank < size(); ++rank) {
    if (by_rank_[rank] == wait_state) ranks.push_back(rank);
  }
  return ranks;
}

const WaitStates::Communicator& WaitStates::communicator(uint64_t id) const {
  static const auto& unknown = *new Communicator{1};
  const auto found = communicators_.find(id);
  return found == communicators_.end() ? unknown : found->second;
}

int WaitStates::PeerOf(const v1::Standing::Wait& wait) const {
  if (wait.kind() == v1::Standing::Wait::KIND_UNSPECIFIED ||
      wait.kind() == v1::Standing::Wait::COLLECTIVE)
    return -1;
  if (wait.communicator() == kWorld) return wait.peer() < size() ? std::max(wait.peer(), -1) : -1;
  const Communicator& of = communicator(wait.communicator());
  if (const auto found = of.ranks_by_number.find(wait.peer()); found != of.ranks_by_number.end())
    return found->second;
  return wait.peer() >= 0 ? of.only_unnumbered : -1;
}

WaitStates::Collective WaitStates::CollectiveOf(const Member& member, uint64_t sequence) {
  if (member.membership == nullptr || member.membership->collectives() < sequence) return {};
  const v1::Standing::Membership& membership = *member.membership;
  const auto age =
      static_cast<int>(std::min<uint64_t>(membership.collectives() - sequence, INT32_MAX));
  if (age >= membership.functions_size()) return {};
  return {membership.functions(age), age < membership.sites_size() ? membership.sites(age) : 0};
}

}  // namespace ranktap::diagnose
