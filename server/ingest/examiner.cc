#include "server/ingest/examiner.h"

#include <malloc.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "core/os/clock.h"
#include "core/os/log.h"
#include "core/os/status.h"
#include "server/diagnose/examine.h"

namespace ranktap::ingest {
namespace {

// Changes whenever another collector examines the job, or it is moved or replaced.
using Edition = std::tuple<v1::Job::State, int64_t, int, int64_t>;
Edition EditionOf(store::Tables& tables, const v1::Job& job) {
  return Edition(job.state(), job.duration_ns(), job.running_ranks(),
                 tables.GetDiagnosis(job.id()).stuck_checked_ns());
}

}  // namespace

Worker::Rest Examiner::Pass() {
  const absl::Time start = SteadyNow();
  if (const absl::Status status = ExamineMarked(); !status.ok()) {
    Log("cannot examine a job", status);
    return {absl::Seconds(1), absl::Seconds(1)};
  }
  const absl::Duration least =
      std::clamp(9 * (SteadyNow() - start), absl::Milliseconds(100), absl::Seconds(30));
  // Another collector may have died before it could examine a job.
  return {least, store_.is_shared() ? least + absl::Seconds(5) : absl::InfiniteDuration()};
}

absl::Status Examiner::ExamineMarked() {
  std::map<std::string, int64_t> marked;
  absl::Status status = store_.Read([&](store::Tables& tables) {
    marked = tables.ListUnexamined();
    return absl::OkStatus();
  });
  for (const auto& [id, changes] : marked) status.Update(Examine(id, changes));
  // A large job's ranks took far more than anything else will.
  if (!marked.empty()) malloc_trim(0);
  return status;
}

absl::Status Examiner::Examine(const std::string& id, int64_t changes) {
  std::optional<diagnose::Examination> found;
  Edition edition;
  RETURN_IF_ERROR(store_.Read([&](store::Tables& tables) {
    const std::optional<v1::Job> job = tables.GetJob(id);
    if (!job || job->state() == v1::Job::MOVED || !job->damage().empty()) return absl::OkStatus();
    edition = EditionOf(tables, *job);
    found = diagnose::Examine(tables, *job, agents_.CountJobs());
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(store_.Transact([&](store::Tables& tables) {
    std::optional<v1::Job> job = tables.GetJob(id);
    if (found && job && EditionOf(tables, *job) != edition)
      return absl::AbortedError("it changed meanwhile");
    tables.MarkExamined(id, changes);
    if (!found || !job) return absl::OkStatus();
    found->Keep(tables, *job);
    tables.PutJob(*job);
    return absl::OkStatus();
  }));
  for (size_t i = 0; found && i < found->commands.size(); ++i)
    agents_.Command(id, found->commands[i]);
  return absl::OkStatus();
}

}  // namespace ranktap::ingest
