// JobFacts is all that the rules of diagnosis are given about a job; they are pure functions of it.
// Examine() and the GetScene query gather it. The phrases that the rules share are here too.

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/wire/window.h"
#include "ranktap/v1/ingest.pb.h"
#include "server/diagnose/caller_paths.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/loads.h"
#include "server/store/history.h"
#include "server/store/snapshots.h"

namespace ranktap::diagnose {

inline constexpr int64_t kSecondNs = 1'000'000'000;

struct Node {
  v1::Heartbeat heartbeat;
  int64_t silent_ns = 0;  // For how much longer than the most recent node.
};

std::vector<Node> NodesOf(store::Tables& tables, const v1::Job& job);

using store::Step;

struct JobFacts {
  v1::Job job;                  // Assessed.
  std::vector<v1::Rank> ranks;  // Those that have reported, in order.
  int64_t now_ns = 0;           // From the job's start.
  std::vector<Node> nodes;
  store::Paths paths;
  TotalsOf totals_of = OwnTotals;

  // The rest is for the rules on slowness. Both histories leave out hangs and suspensions.
  std::vector<Step> history;  // In steps of equal length, with vitals summed over ranks.
  std::vector<LoadStep> loads;
  std::function<store::Vitals(std::span<const store::Piece>)> vitals_of;
  std::function<Figures(std::span<const store::Piece>, int rank)> vitals_of_rank =
      [](std::span<const store::Piece>, int) { return Figures(); };
  // Each node's answer to a sample of those blamed, which is asked for if the finding `holds`.
  std::function<std::vector<v1::Stacks>(const v1::Finding&, bool holds)> sample_of =
      [](const v1::Finding&, bool) { return std::vector<v1::Stacks>(); };
  std::function<CallerPaths()> callers = [] { return CallerPaths(); };
  // A rank's totals.
  std::function<Profile(int rank)> profile_of = [](int) { return Profile(); };
};

// Whether any rank stands still.
bool HasStandings(const JobFacts& known);

// The history less its first step, which has the start-up, and its last, which may be a part of
// one.
std::span<const Step> WholeSteps(const JobFacts& known);

using Findings = std::vector<v1::Finding>;

// With a capital and a full stop.
std::string Sentence(const std::string& text);

// Whether two lists of ranks, both in order, have one in common.
bool ShareAny(const auto& one, const auto& other) {
  return std::ranges::any_of(one,
                             [&](int rank) { return std::ranges::binary_search(other, rank); });
}

// Sorts `blamed`. A text on slowness is "lead: detail", and the verdict quotes the lead.
v1::Finding MakeFinding(v1::Finding::Kind kind, std::vector<int> blamed, const std::string& text,
                        const std::string& advice);

// Null if it has not reported.
const v1::Rank* FindRank(const JobFacts& known, int rank);

// "rank 17 on n042", "ranks 1-2" or "1,023 ranks"; the first only if `with_node`.
std::string Who(const JobFacts& known, std::vector<int> ranks, bool with_node = false);
// The first for one rank, and the second for several.
const char* Verb(const std::vector<int>& ranks, const char* one, const char* several);
// " at cg.f90:88 solve", or empty.
std::string AtSite(const store::Paths& paths, uint64_t site);
// " in MPI_Allreduce at cg.f90:88 solve", " in step/solve", or empty. A site with no line goes by
// its function alone, unless offsets are wanted, as in evidence.
std::string Where(const JobFacts& known, const v1::Place& place, bool with_offsets = false);
// "step/solve".
std::string RegionPath(const store::Paths& paths, uint64_t id);

}  // namespace ranktap::diagnose
