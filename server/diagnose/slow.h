// The rules on slowness, which Examine() runs through FindSlow(). Each looks at the whole run so
// far, and gives the findings that hold now and those that have ended, with their times.

#pragma once

#include <vector>

#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Below either, a loss is not worth a word. The share is of the stretch that a finding is about.
inline constexpr double kLeastCostNs = kSecondNs;
inline constexpr double kLeastShare = 0.1;

using SlowRule = Findings (*)(const JobFacts& known);
using SlowRules = std::vector<SlowRule>;

// Each subject's file keeps its rules to itself, and lists them at its end.
SlowRules BalanceRules();   // balance.cc
SlowRules PaceRules();      // slowdown.cc
SlowRules TrendRules();     // trends.cc
SlowRules OverheadRules();  // overheads.cc
SlowRules FileRules();      // file_io.cc
SlowRules ThreadRules();    // idle_threads.cc
SlowRules GpuRules();       // gpus.cc

Findings FindSlow(const JobFacts& known);

// Whether the work is seen to be even, in the whole run and lately. That is more than to find
// nothing, which a short run does too.
bool IsEven(const JobFacts& known);

}  // namespace ranktap::diagnose
