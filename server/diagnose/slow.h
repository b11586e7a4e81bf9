// The rules on slowness. Each gives the finding that holds now, if one does.

#pragma once

#include <optional>

#include "server/diagnose/case.h"

namespace ranktap::diagnose {

// Below either, a loss is not worth a word.
inline constexpr double kLeastCostNs = kSecondNs;
inline constexpr double kLeastShare = 0.1;

using SlowRule = std::optional<v1::Finding>(const Case& known);

// In balance.cc: a straggler, or else an imbalance.
SlowRule FindImbalance;
// In trends.cc.
SlowRule FindSlowdown;
SlowRule FindMemoryGrowth;
SlowRule FindTimeLimit;
// In overheads.cc.
SlowRule FindBinding;
SlowRule FindSmallMessages;

inline Findings FindSlow(const Case& known) {
  Findings findings;
  for (SlowRule* rule : {FindImbalance, FindSlowdown, FindMemoryGrowth, FindTimeLimit, FindBinding,
                         FindSmallMessages}) {
    if (std::optional<v1::Finding> finding = rule(known)) findings.push_back(*std::move(finding));
  }
  return findings;
}

}  // namespace ranktap::diagnose
