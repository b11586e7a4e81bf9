#pragma once

#include <optional>

#include "server/diagnose/case.h"

namespace ranktap::diagnose {

// The first rank to die or, failing that, the nodes that have fallen silent. `was_stuck` says that
// the job had hung, after which a kill of all its ranks is nobody's crash.
std::optional<v1::Finding> FindCrash(const Case& known, bool was_stuck);

// For a lost job, of which no node is heard.
v1::Finding FindingOfLoss(const v1::Job& job);

}  // namespace ranktap::diagnose
