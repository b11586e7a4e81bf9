// The way into diagnosis: runs the rules on crashes, hangs and slowness over one stored job.
// The Examiner calls it after each commit that changes the job.
#pragma once

#include <optional>
#include <vector>

#include "ranktap/v1/store.pb.h"
#include "server/store/tables.h"

namespace ranktap::diagnose {

// What the rules made of a job.
struct Examination {
  // Brings the stored diagnosis and `current` up to date. They may have taken in more meanwhile.
  void Keep(store::Tables& tables, v1::Job& current) const;

  v1::Job job_before;
  v1::Job job;
  v1::Diagnosis diagnosis_before;
  v1::Diagnosis diagnosis;
  std::vector<v1::Rank> settled_ranks;  // See SettleUnseenRanks().
  std::vector<v1::Stacks> stacks;       // Of the hangs that hold.
  std::vector<v1::Command> commands;    // For the job's agents.
};

// Gathers a JobFacts and runs the rules that are due. It only reads. The more `running_jobs` the
// collector has, the less often each is looked at for slowness.
Examination Examine(store::Tables& tables, const v1::Job& job, size_t running_jobs = 1);

}  // namespace ranktap::diagnose
