#include "server/diagnose/mismatch.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/text/text.h"

namespace ranktap::diagnose {
namespace {

using Wait = v1::Standing::Wait;
constexpr char kFinalize[] = "MPI_Finalize";

// The ranks that called one function.
struct Side {
  std::vector<int> ranks;
  uint64_t site = 0;  // From which the first of them did, if that is known.
};

struct Dispute {
  std::vector<int> waiting;
  std::map<std::string, Side, std::less<>> sides;  // By function.
};

// After such a call a rank will make no other there.
bool IsLeaving(std::string_view function) {
  return function == kFinalize || function.ends_with("_free") || function == "MPI_File_close" ||
         function == "MPI_Comm_disconnect";
}

std::string Did(const JobFacts& known, const WaitStates& wait_states, const std::string& function,
                const Side& side) {
  const v1::Place& now = wait_states.standing(side.ranks.front()).place();
  const std::string is_now = Verb(side.ranks, " is", " are") + Where(known, now);
  if (now.function() == function && (side.site == 0 || side.site == now.site()))
    return Who(known, side.ranks) + is_now;
  v1::Place called;
  called.set_function(function);
  called.set_site(side.site);
  return absl::StrCat(Who(known, side.ranks), " called",
                      absl::StripPrefix(Where(known, called), " in"),
                      now.function().empty() ? "" : " and now" + is_now);
}

// The odd ones out are all but the largest side. Of two equal sides either may be wrong, unless one
// has left.
v1::Finding Judge(const JobFacts& known, const WaitStates& wait_states, const Dispute& dispute) {
  const auto weight = [](const auto& side) {
    return std::pair(side.second.ranks.size(), !IsLeaving(side.first));
  };
  const auto usual = std::ranges::max_element(dispute.sides, {}, weight);
  const bool is_tie = std::ranges::count(dispute.sides, weight(*usual), weight) > 1;
  std::vector<int> blamed = is_tie ? usual->second.ranks : std::vector<int>();
  std::string text;
  for (const auto& [function, side] : dispute.sides) {
    if (function == usual->first) continue;
    blamed.insert(blamed.end(), side.ranks.begin(), side.ranks.end());
    absl::StrAppend(&text, text.empty() ? "" : " and ", Did(known, wait_states, function, side));
  }
  int64_t stuck_ns = 0;
  for (int rank : dispute.waiting)
    stuck_ns = std::max(stuck_ns, wait_states.standing(rank).idle_ns());
  v1::Finding finding = MakeFinding(
      v1::Finding::MISMATCH, blamed,
      absl::StrCat(text, ", while ", Did(known, wait_states, usual->first, usual->second),
                   "; it has been so for ", FormatTime(stuck_ns)),
      "Look for a branch, an early return or a loop count that differs between ranks: "
      "all must make the same collectives in the same order, and receive what was "
      "meant for them before MPI_Finalize.");
  finding.set_stuck_ns(stuck_ns);
  return finding;
}

Dispute OverCollective(const WaitStates& wait_states, uint64_t communicator, uint64_t sequence) {
  Dispute dispute;
  for (const WaitStates::Member& member : wait_states.communicator(communicator).members) {
    const bool has_passed =
        member.membership != nullptr && member.membership->collectives() >= sequence;
    auto [function, site] = WaitStates::CollectiveOf(member, sequence);
    const bool is_unlisted =
        member.membership == nullptr && wait_states.standing(member.rank).has_more_memberships();
    // One that has finished does not say which collectives it made.
    if (!has_passed && !is_unlisted &&
        wait_states.wait_state(member.rank) == WaitState::kFinalizing)
      function = kFinalize;
    if (function.empty()) continue;
    auto side = dispute.sides.find(function);
    if (side == dispute.sides.end()) side = dispute.sides.emplace(function, Side{{}, site}).first;
    side->second.ranks.push_back(member.rank);
  }

  return dispute;
}

// The ranks in MPI_Finalize that it waits for; none unless it waits for nobody else.
std::vector<int> FinalizersAwaited(const WaitStates& wait_states, int rank,
                                   const std::vector<int>& finalizing) {
  const v1::Standing& standing = wait_states.standing(rank);
  std::vector<int> awaited;
  if (finalizing.empty() || standing.has_other_threads() || standing.may_await_outsider())
    return awaited;
  for (const Wait& wait : standing.waits()) {
    const int peer = wait_states.PeerOf(wait);
    if (wait.kind() == Wait::RECEIVE && wait.peer() < 0 &&
        std::ssize(finalizing) == wait_states.size() - 1)
      return finalizing;
    if (peer < 0 || wait_states.wait_state(peer) != WaitState::kFinalizing) return {};
    awaited.push_back(peer);
  }
  return awaited;
}

}  // namespace

Mismatches FindMismatches(const JobFacts& known, const WaitStates& wait_states) {
  constexpr size_t kMostSequences = 16;  // Of one communicator: the first dispute is the cause.
  const std::vector<int> finalizing = wait_states.RanksThatAre(WaitState::kFinalizing);
  std::map<uint64_t, std::map<uint64_t, std::vector<int>>>
      in_collectives;  // By communicator and sequence.
  Dispute over_messages;
  for (int rank : wait_states.RanksThatAre(WaitState::kWaiting)) {
    for (const Wait& wait : wait_states.standing(rank).waits()) {
      if (wait.kind() == Wait::COLLECTIVE)
        in_collectives[wait.communicator()][wait.sequence()].push_back(rank);
    }
    for (int awaited : FinalizersAwaited(wait_states, rank, finalizing)) {
      over_messages.sides[kFinalize].ranks.push_back(awaited);
      if (over_messages.waiting.empty() || over_messages.waiting.back() != rank)
        over_messages.waiting.push_back(rank);
    }
  }

  Mismatches found;
  const auto add = [&](const Dispute& dispute) {
    found.findings.push_back(Judge(known, wait_states, dispute));
    found.explained.insert(found.explained.end(), dispute.waiting.begin(), dispute.waiting.end());
  };
  for (const auto& [communicator, by_sequence] : in_collectives) {
    Dispute dispute;
    auto at = by_sequence.begin();
    for (size_t tried = 0;
         at != by_sequence.end() && tried < kMostSequences && dispute.sides.size() < 2;
         ++at, ++tried)
      dispute = OverCollective(wait_states, communicator, at->first);
    if (dispute.sides.size() < 2) continue;
    for (const auto& [sequence, ranks] : by_sequence)
      dispute.waiting.insert(dispute.waiting.end(), ranks.begin(), ranks.end());
    add(dispute);
  }
  if (over_messages.waiting.empty()) return found;
  std::vector<int>& awaited = over_messages.sides[kFinalize].ranks;
  std::sort(awaited.begin(), awaited.end());
  awaited.erase(std::unique(awaited.begin(), awaited.end()), awaited.end());
  over_messages.sides[wait_states.standing(over_messages.waiting.front()).place().function()]
      .ranks = over_messages.waiting;
  add(over_messages);
  return found;
}

}  // namespace ranktap::diagnose
