// JobFacts is all that the rules of diagnosis are given about a job; they are pure functions of it.
// Examine() and the GetScene query gather it. The phrases that the rules share are here too.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/wire/window.h"
#include "ranktap/v1/ingest.pb.h"
#include "server/store/history.h"
#include "server/store/snapshots.h"

namespace ranktap::diagnose {

inline constexpr int64_t kSecondNs = 1'000'000'000;
inline constexpr int kAllRanks = -1;

struct Node {
  v1::Heartbeat heartbeat;
  int64_t silent_ns = 0;  // For how much longer than the most recent node.
};

std::vector<Node> NodesOf(store::Tables& tables, const v1::Job& job);

using store::Step;

struct JobFacts {
  v1::Job job;                  // Assessed.
  std::vector<v1::Rank> ranks;  // The measured ones, in order.
  int64_t now_ns = 0;           // From the job's start.
  std::vector<Node> nodes;
  store::Paths paths;

  // For the rules on slowness: the whole run, in steps of equal length, with its vitals summed over
  // ranks; the vitals of one rank or kAllRanks in some of those steps; and any rank's totals.
  std::vector<Step> history;
  std::function<Profile(std::span<const Step>, int rank)> vitals_of =
      [](std::span<const Step> steps, int) {
        Profile vitals;
        for (const Step& step : steps) vitals.Merge(step.window.vitals);
        return vitals;
      };
  std::function<Profile(int rank)> profile_of = [](int) { return Profile(); };
};

using Findings = std::vector<v1::Finding>;

// Sorts `blamed`.
v1::Finding MakeFinding(v1::Finding::Kind kind, std::vector<int> blamed, const std::string& text,
                        const std::string& advice);

// Null if it is not measured.
const v1::Rank* FindRank(const JobFacts& known, int rank);

// "rank 17 on n042", "ranks 1-2" or "1,023 ranks"; the first only if `with_node`.
std::string Who(const JobFacts& known, std::vector<int> ranks, bool with_node = false);
// The first for one rank, and the second for several.
const char* Verb(const std::vector<int>& ranks, const char* one, const char* several);
// " at cg.f90:88 solve", or empty.
std::string AtSite(const store::Paths& paths, uint64_t site);
// " in MPI_Allreduce at cg.f90:88 solve", " in step/solve", or empty.
std::string Where(const JobFacts& known, const v1::Place& place);
// "step/solve".
std::string RegionPath(const store::Paths& paths, uint64_t id);

}  // namespace ranktap::diagnose
