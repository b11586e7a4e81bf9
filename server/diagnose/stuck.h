#pragma once

#include "server/diagnose/case.h"

namespace ranktap::diagnose {

// The stalls, deadlocks, mismatches and long phases that hold now.
Findings FindStuck(const Case& known);

}  // namespace ranktap::diagnose
