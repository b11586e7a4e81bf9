// The batch job that this process is part of, as its batch system's variables tell. Agents describe
// jobs with it, and commands ask it whether what they start would die with an allocation.

#pragma once

#include <cstdint>
#include <string>

namespace ranktap {

struct BatchJob {
  enum class System : uint8_t { kNone, kSlurm, kFlux, kPbs, kLsf, kGridEngine };

  // All that OfThisProcess() reads.
  static constexpr const char* kVariables[] = {"SLURM_JOB_ID",        "SLURM_ARRAY_JOB_ID",
                                               "SLURM_ARRAY_TASK_ID", "FLUX_ENCLOSING_ID",
                                               "FLUX_JOB_ID",         "PBS_JOBID",
                                               "LSB_JOBID",           "LSB_JOBINDEX",
                                               "SGE_O_HOST",          "JOB_ID"};

  static BatchJob OfThisProcess();

  System system = System::kNone;
  std::string id;
  // Both are empty outside an array.
  std::string array_id;
  std::string array_task;
};

// Empty outside a batch job.
inline std::string BatchJobId() { return BatchJob::OfThisProcess().id; }

}  // namespace ranktap
