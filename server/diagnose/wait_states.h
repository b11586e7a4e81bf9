// Sorts a job's ranks by whether they advance, wait or are outside MPI. It works from standings:
// the agents' reports on ranks that stand still. FindStuck(), FindMismatches(), SceneOf() and the
// WaitGraph all start from it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

enum class WaitState : uint8_t {
  kUnknown,    // Not reported or not readable, or on a node that has not been heard lately.
  kAdvancing,  // Or standing for less than the job's limit.
  kAbsent,     // Outside MPI, or stopped.
  kInFiles,    // Without MPI progress, but its reads or writes advance.
  kWaiting,
  kFinalizing,  // Or finished.
};

// What every rank is doing, and who is in which communicator.
class WaitStates {
 public:
  struct Member {
    int rank;
    const v1::Standing::Membership* membership;  // Null if it has not listed the communicator.
  };

  // The members that are known: those that stand and list it, and the rest if they can be inferred.
  struct Communicator {
    int size = 0;
    std::vector<Member> members;                    // In the order of their ranks.
    absl::flat_hash_map<int, int> ranks_by_number;  // The world needs none.
    int only_unnumbered =
        -1;  // The rank of the one member that was inferred, if it is the only one.
  };

  // `known` must outlive it.
  explicit WaitStates(const JobFacts& known);

  int size() const { return static_cast<int>(by_rank_.size()); }
  WaitState wait_state(int rank) const { return by_rank_[rank]; }
  // Empty for a rank that has sent none.
  const v1::Standing& standing(int rank) const;
  std::vector<int> RanksThatAre(WaitState wait_state) const;

  const Communicator& communicator(uint64_t id) const;
  // The rank that a point-to-point or one-sided wait names, or -1 for any or an unknown one.
  int PeerOf(const v1::Standing::Wait& wait) const;

  struct Collective {
    absl::string_view function;
    uint64_t site = 0;
  };
  // Empty unless the member has begun that collective, and not long ago.
  static Collective CollectiveOf(const Member& member, uint64_t sequence);

 private:
  void InferMembers();

  std::vector<WaitState> by_rank_;
  std::vector<const v1::Standing*> standings_;
  absl::flat_hash_map<uint64_t, Communicator> communicators_;
};

inline constexpr uint64_t kWorld = 1;

// For how long it has neither advanced, nor read or written anything that matters.
inline int64_t SilentNs(const v1::Standing& standing) {
  return std::min(standing.io_idle_ns(),
                  standing.has_silent_ns() ? standing.silent_ns() : INT64_MAX);
}

}  // namespace ranktap::diagnose
