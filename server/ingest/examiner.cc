#include "server/ingest/examiner.h"

#include <malloc.h>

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

Examiner::Examiner(store::Store& store, ConnectedAgents& agents) : store_(store), agents_(agents) {
  thread_ = std::thread([this] { Run(); });
}

Examiner::~Examiner() {
  {
    const absl::MutexLock lock(&mutex_);
    stopping_ = true;
  }
  thread_.join();
}

void Examiner::Notice(bool has_ending) {
  const absl::MutexLock lock(&mutex_);
  has_work_ = true;
  endings_ += has_ending ? 1 : 0;
}

void Examiner::CatchUp() {
  const absl::MutexLock lock(&mutex_);
  const int64_t awaited = endings_awaited_ = endings_;
  const auto is_done = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return endings_examined_ >= awaited;
  };
  mutex_.Await(absl::Condition(&is_done));
}

void Examiner::Run() {
  const auto is_needed = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return stopping_ || has_work_;
  };
  const auto is_awaited = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return stopping_ || endings_awaited_ > endings_examined_;
  };
  const absl::MutexLock lock(&mutex_);
  for (;;) {
    // Another collector may have died before it could examine a job.
    mutex_.AwaitWithTimeout(absl::Condition(&is_needed),
                            store_.is_shared() ? absl::Seconds(5) : absl::InfiniteDuration());
    if (stopping_) return;
    has_work_ = false;
    const int64_t endings = endings_;
    mutex_.Unlock();
    const absl::Time start = SteadyNow();
    const absl::Status status = ExamineMarked();
    const absl::Duration rest = status.ok() ? 9 * (SteadyNow() - start) : absl::Seconds(1);
    if (!status.ok()) Log("cannot examine a job", status);
    mutex_.Lock();
    has_work_ |= !status.ok();
    endings_examined_ = endings;
    mutex_.AwaitWithTimeout(absl::Condition(&is_awaited),
                            std::clamp(rest, absl::Milliseconds(100), absl::Seconds(30)));
  }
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
