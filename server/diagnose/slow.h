// The rules on slowness, which Examine() runs through FindSlow(). Each gives the finding that holds
// now, if one does.

#pragma once

#include <optional>
#include <vector>

#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Below either, a loss is not worth a word.
inline constexpr double kLeastCostNs = kSecondNs;
inline constexpr double kLeastShare = 0.1;

using SlowRule = std::optional<v1::Finding> (*)(const JobFacts& known);
using SlowRules = std::vector<SlowRule>;

// Each subject's file keeps its rules to itself, and lists them at its end.
SlowRules BalanceRules();   // balance.cc
SlowRules TrendRules();     // trends.cc
SlowRules OverheadRules();  // overheads.cc

inline Findings FindSlow(const JobFacts& known) {
  Findings findings;
  for (const SlowRules& rules : {BalanceRules(), TrendRules(), OverheadRules()}) {
    for (const SlowRule rule : rules) {
      if (std::optional<v1::Finding> finding = rule(known)) findings.push_back(*std::move(finding));
    }
  }
  return findings;
}

}  // namespace ranktap::diagnose
