#include "core/os/batch_job.h"

#include "core/os/system.h"

namespace ranktap {
namespace {

// An id is NUMBER.SERVER, or NUMBER[TASK].SERVER. Only the script has a variable for the task.
BatchJob OfPbs(const std::string& id) {
  const size_t open = id.find('[');
  const size_t close = id.find(']', open);
  if (close == std::string::npos) return {BatchJob::System::kPbs, id};
  return {BatchJob::System::kPbs, id, id.substr(0, open), id.substr(open + 1, close - open - 1)};
}

}  // namespace

BatchJob BatchJob::OfThisProcess() {
  if (const std::string id = Variable("SLURM_JOB_ID"); !id.empty())
    return {System::kSlurm, id, Variable("SLURM_ARRAY_JOB_ID"), Variable("SLURM_ARRAY_TASK_ID")};
  // In Flux each launch is a job too, inside the batch job if there is one.
  for (const char* name : {"FLUX_ENCLOSING_ID", "FLUX_JOB_ID"}) {
    if (const std::string id = Variable(name); !id.empty()) return {System::kFlux, id};
  }
  if (const std::string id = Variable("PBS_JOBID"); !id.empty()) return OfPbs(id);
  if (const std::string id = Variable("LSB_JOBID"); !id.empty()) {
    const std::string task = Variable("LSB_JOBINDEX");
    if (task.empty() || task == "0") return {System::kLsf, id};
    return {System::kLsf, id, id, task};
  }
  if (Variable("SGE_O_HOST").empty() || Variable("JOB_ID").empty()) return {};
  return {System::kGridEngine, Variable("JOB_ID")};
}

}  // namespace ranktap
