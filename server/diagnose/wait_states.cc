#include "server/diagnose/wait_states.h"

#include "absl/container/flat_hash_set.h"
#include "core/model/path.h"
#include "core/os/clock.h"
#include "server/diagnose/assess.h"

namespace ranktap::diagnose {
namespace {

WaitState WaitStateOf(const v1::Standing& standing, int64_t limit_ns) {
  if (standing.idle_ns() < limit_ns) return WaitState::kAdvancing;
  const bool is_writing = standing.io_idle_ns() < limit_ns;
  switch (standing.activity()) {
    case v1::Standing::FINALIZING:
      return WaitState::kFinalizing;
    case v1::Standing::BLOCKED:
    case v1::Standing::POLLING:
      // Other calls read and write too, on MPI's own sockets.
      return is_writing && IsFileFunction(standing.place().function()) ? WaitState::kInFiles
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
    if (rank.state() == v1::Rank::FINISHED) {
      // An end is told at once, while the others' standings may be from before it.
      const bool is_old = FromProto(known.job.update_time()) - FromProto(rank.read_time()) >
                          absl::Nanoseconds(known.job.stall_after_ns() + oldest_news_ns);
      by_rank_[number] = is_old ? WaitState::kFinalizing : WaitState::kAdvancing;
    }

    if (rank.state() != v1::Rank::RUNNING || !heard.contains(rank.node())) continue;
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
  if (wait.kind() != v1::Standing::Wait::SEND && wait.kind() != v1::Standing::Wait::RECEIVE)
    return -1;
  if (wait.communicator() == kWorld) return wait.peer() < size() ? std::max(wait.peer(), -1) : -1;
  const auto& ranks = communicator(wait.communicator()).ranks_by_number;
  const auto found = ranks.find(wait.peer());
  return found == ranks.end() ? -1 : found->second;
}

std::string WaitStates::FunctionOf(const Member& member, uint64_t sequence) {
  if (member.membership == nullptr || member.membership->collectives() < sequence) return "";
  const uint64_t age = member.membership->collectives() - sequence;
  return age < static_cast<uint64_t>(member.membership->functions_size())
             ? member.membership->functions(static_cast<int>(age))
             : "";
}

}  // namespace ranktap::diagnose
