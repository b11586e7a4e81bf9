#pragma once

#include <vector>

#include "core/table.h"
#include "server/store/tables.h"

namespace ranktap::diagnose {

// After new data for the job is in the store: gathers a Case, runs the rules that are due, and
// brings the job and its diagnosis up to date. `samples` are those of the new windows.
// Returns what the job's agents should be told.
std::vector<v1::Command> Examine(store::Tables& tables, bool ranks_changed, const Summary& samples,
                                 v1::Job& job);

}  // namespace ranktap::diagnose
