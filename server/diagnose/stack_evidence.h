// Adds evidence from call stacks to findings. FindStuck() uses it to say where a stuck rank is, and
// balance_words.cc to say in which function a straggler spends its extra time.

#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/diagnose/job_facts.h"

namespace ranktap::diagnose {

// Where a standing rank is in its program, by its node's heartbeat. Empty where that is not known.
struct StackEvidence {
  static StackEvidence Of(const JobFacts& known, int rank);

  std::string line;                   // "cg.f90:88 solve".
  std::vector<std::string> evidence;  // Its callers, and any other thread that runs.
};

// The short sample that would explain a straggler. Its id depends only on whom that blames, so two
// collectors of one job ask for the same.
v1::Inspection SampleFor(const v1::Finding& straggler, const JobFacts& known);

// The sample that was taken for a finding, unless it is too small to tell and that of the whole
// run is larger. A job may end just after a sample began.
std::vector<v1::Stacks> OwnOrWholeRun(std::vector<v1::Stacks> own,
                                      absl::FunctionRef<std::vector<v1::Stacks>()> whole_run);

// The function in which those blamed spend most more than the others; empty if there is none, or
// it has no name. What the sample shows is added to the finding's evidence.
std::string SlowFunction(const std::vector<v1::Stacks>& sample, v1::Finding& straggler);

}  // namespace ranktap::diagnose
