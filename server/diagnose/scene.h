// Builds a job's scene: what all its ranks were doing when their agents last saw them. The GetScene
// query returns it.
#pragma once

#include "ranktap/v1/scene.pb.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Groups the ranks by what they do, and where. `findings` are in the order of ListFindings.
v1::Scene SceneOf(const JobFacts& known, const Findings& findings);

}  // namespace ranktap::diagnose
