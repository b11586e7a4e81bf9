// Builds a job's scene: what all its ranks were doing when their agents last saw them. The GetScene
// query returns it.
#pragma once

#include "ranktap/v1/scene.pb.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Groups the ranks by what they do, and where. `findings` are in the order of ListFindings.
v1::Scene SceneOf(const JobFacts& known, const Findings& findings);

// The same, as if that finding were the gravest.
v1::Scene SceneOf(const JobFacts& known, const v1::Finding& gravest);

// "ranks 0,2 wait for rank 1", for the first few groups that wait.
std::vector<std::string> WaitsIn(const v1::Scene& scene);

}  // namespace ranktap::diagnose
