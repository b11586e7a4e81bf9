// A graph of which ranks wait for which. FindStuck() follows it to the ranks that hold the others
// up, and SceneOf() uses it to say which groups of ranks wait for which.
#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/diagnose/wait_states.h"

namespace ranktap::diagnose {

// Its first vertices are the ranks. Those who wait for the same set of ranks share one vertex that
// stands for the set, so the graph grows with the job and not with its square.
class WaitGraph {
 public:
  // We cannot see which requests of an MPI_Waitall are done, or which half of an MPI_Sendrecv.
  enum class Edges : uint8_t {
    kPossible,  // To all that it names, less peers in MPI_Finalize if another wait remains.
    kLikely,    // Less those that are probably done.
  };

  // `ranks` are those that get edges.
  WaitGraph(const WaitStates& wait_states, const std::vector<int>& ranks, Edges edges);

  // Stand for some rank that advances, some rank of which nothing is known, and some rank that
  // stands still but cannot be told from the others.
  int advancing() const { return wait_states_.size(); }
  int unknown() const { return wait_states_.size() + 1; }
  int untraced() const { return wait_states_.size() + 2; }

  // Those of the ranks that wait for one of `targets`, directly or through others.
  std::vector<int> WaitingFor(const std::vector<int>& targets) const;
  // Those of `candidates` that some rank waits for.
  std::vector<int> WaitedFor(const std::vector<int>& candidates) const;

  // Which groups have a rank that waits for a rank of which. `group_of` is by rank; -1 is none.
  std::set<std::pair<int, int>> Between(const std::vector<int>& group_of) const;

  // Ranks that wait for each other and for nobody else, or one rank that waits for nobody.
  struct Knot {
    std::vector<int> ranks;
    bool is_cycle = false;
    bool is_guess = false;  // A wait in it has partners that are not known.
  };
  std::vector<Knot> Knots() const;

 private:
  using Wait = v1::Standing::Wait;

  void AddWaits(int rank, std::vector<const Wait*>& waits);
  bool IsMatched(int rank, const Wait& wait) const;
  bool IsAhead(int rank, const Wait& wait) const;
  int TargetOf(const Wait& wait);
  int Lacking(const WaitStates::Communicator& communicator, uint64_t sequence);
  int AnyOf(const WaitStates::Communicator& communicator);
  int Unheard() const;

  const WaitStates& wait_states_;
  const std::vector<int> ranks_;
  const Edges kind_;
  const bool is_all_known_;
  const bool does_any_advance_;
  int vertices_;
  std::vector<std::pair<int, int>> edges_;
  // The vertices that stand for sets of ranks, by communicator and number of the collective call.
  // {c, 0} is any member of c, {0, 0} is any rank, and {kWorld, UINT64_MAX} is MPI_Finalize.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, int> sets_;
};

}  // namespace ranktap::diagnose
