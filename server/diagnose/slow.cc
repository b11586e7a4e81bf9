#include "server/diagnose/slow.h"

#include <algorithm>
#include <cstdlib>

#include "core/wire/finding.h"

namespace ranktap::diagnose {

Findings FindSlow(const JobFacts& known) {
  Findings all;
  for (const SlowRules& rules : {BalanceRules(), PaceRules(), TrendRules(), OverheadRules(),
                                 FileRules(), ThreadRules(), GpuRules()}) {
    for (const SlowRule rule : rules) std::ranges::move(rule(known), std::back_inserter(all));
  }
  // A rank that turns slow also slows the job, and one cause is one finding.
  const auto end_of = [&](const v1::Finding& each) {
    return each.end_ns() == 0 ? known.now_ns : each.end_ns();
  };
  const auto explains = [&](const v1::Finding& cause, const v1::Finding& slowdown) {
    const int64_t shared_ns =
        std::min(end_of(cause), end_of(slowdown)) - std::max(cause.begin_ns(), slowdown.begin_ns());
    const int64_t length_ns = end_of(slowdown) - slowdown.begin_ns();
    const bool began_together =
        cause.begin_ns() > 0 && 2 * std::abs(cause.begin_ns() - slowdown.begin_ns()) < length_ns;
    const bool may_explain = IsUneven(cause.kind()) || cause.kind() == v1::Finding::FILE_IO;
    return may_explain && began_together && 2 * shared_ns > length_ns &&
           3 * cause.cost_ns() > slowdown.cost_ns();
  };
  Findings findings;
  for (const v1::Finding& finding : all) {
    if (finding.kind() != v1::Finding::SLOWDOWN ||
        std::ranges::none_of(all,
                             [&](const v1::Finding& cause) { return explains(cause, finding); }))
      findings.push_back(finding);
  }
  return findings;
}

}  // namespace ranktap::diagnose
