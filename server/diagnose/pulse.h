// Picks the call site that marks a program's main loop; how often it is called is the job's pulse.
// docs/stacks.md gives the rule. The rules on trends, GetPulse and CompareJobs use it.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

struct LoopSite {
  uint64_t id = 0;
  std::string name;  // "MPI_Allreduce at cg.f90:88 solve".
  double per_second = 0;
  int steps = 0;  // In how many it was called.
  bool is_collective = false;
};

// Of a row of Window.sites.
double CallsPerSecond(const Figures& site);

// Those that were called in at least three steps, the busiest first.
std::vector<LoopSite> LoopSites(std::span<const Step> history, const store::Paths& paths);

// The first whose name has `part` in it. Null if there is none, or `part` is blank.
const LoopSite* SiteNamed(const std::vector<LoopSite>& sites, const std::string& part);

// The user's choice, or else ours. Null only if there are no sites.
const LoopSite* MainLoop(const std::vector<LoopSite>& sites, const v1::Job& job);

}  // namespace ranktap::diagnose
