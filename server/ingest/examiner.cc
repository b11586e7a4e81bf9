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

constexpr absl::Duration kBetweenPasses = absl::Milliseconds(50);
constexpr absl::Duration kLongestRest = absl::Seconds(30);
// In a shared store, another collector may have died before it could examine a job.
constexpr absl::Duration kLookForMarksEvery = absl::Seconds(5);

// One job's examination, between the transaction that reads and the one that writes.
class Visit {
 public:
  Visit(store::Tables& tables, const std::string& id, size_t running_jobs)
      : id_(id), changes_(tables.CountUnexamined(id)) {
    const std::optional<v1::Job> job = changes_ == 0 ? std::nullopt : tables.GetJob(id);
    if (!job || job->state() == v1::Job::MOVED || !job->damage().empty()) return;
    edition_ = EditionOf(tables, *job);
    found_ = diagnose::Examine(tables, *job, running_jobs);
  }

  // False if the job has to be examined again first.
  bool Keep(store::Tables& tables) const {
    if (std::optional<v1::Job> job = found_ ? tables.GetJob(id_) : std::nullopt) {
      if (EditionOf(tables, *job) != edition_) return false;
      found_->Keep(tables, *job);
      tables.PutJob(*job);
    }
    tables.MarkExamined(id_, changes_);
    return true;
  }

  void Command(ConnectedAgents& agents) const {
    if (!found_) return;
    for (const v1::Command& command : found_->commands) agents.Command(id_, command);
  }

  const std::string& id() const { return id_; }
  bool is_large() const { return found_ && found_->job.ranks() > Examiner::kFewRanks; }

 private:
  // Changes whenever another collector examines the job, or it is moved or replaced.
  using Edition = std::tuple<v1::Job::State, int64_t, int, int64_t>;
  static Edition EditionOf(store::Tables& tables, const v1::Job& job) {
    return Edition(job.state(), job.duration_ns(), job.running_ranks(),
                   tables.GetDiagnosis(job.id()).stuck_checked_ns());
  }

  std::string id_;
  int64_t changes_;
  Edition edition_;
  std::optional<diagnose::Examination> found_;
};

}  // namespace

void ExamineAtOnce(store::Tables& tables, const std::string& job) {
  Visit(tables, job, 1).Keep(tables);
}

void Examiner::Notice(std::span<const Batch::ChangedJob> jobs) {
  if (jobs.empty()) return;
  const absl::MutexLock lock(&mutex_);
  for (const Batch::ChangedJob& job : jobs)
    waiting_[job.id].is_urgent |= job.has_ending || job.ranks <= kFewRanks;
  worker_.Notify(false);
}

void Examiner::CatchUp() {
  {
    const absl::MutexLock lock(&mutex_);
    for (Needs* needs : {&waiting_, &under_way_}) {
      for (auto& [job, need] : *needs) {
        if ((need.is_awaited = need.is_urgent)) worker_.Notify(true);
      }
    }
  }
  worker_.CatchUp();
}

Worker::Rest Examiner::Pass() {
  absl::Status status = SteadyNow() >= look_for_marks_at_ ? NoticeAllMarked() : absl::OkStatus();
  status.Update(Examine(TakeDueJobs()));

  const absl::MutexLock lock(&mutex_);
  for (const auto& [job, need] : std::exchange(under_way_, {}))
    waiting_[job].is_urgent |= need.is_urgent;
  if (!status.ok()) {
    Log("cannot examine a job", status);
    return {absl::Seconds(1), absl::Seconds(1)};
  }
  absl::Time next = look_for_marks_at_;
  for (const auto& [job, need] : waiting_) {
    const auto rest = rests_until_.find(job);
    next = std::min(next, rest == rests_until_.end() ? absl::InfinitePast() : rest->second);
  }
  return {kBetweenPasses, std::max(next - SteadyNow(), kBetweenPasses)};
}

absl::Status Examiner::NoticeAllMarked() {
  std::vector<std::string> marked;
  RETURN_IF_ERROR(store_.Read([&](store::Tables& tables) {
    marked = tables.ListUnexamined();
    return absl::OkStatus();
  }));
  look_for_marks_at_ =
      store_.is_shared() ? SteadyNow() + kLookForMarksEvery : absl::InfiniteFuture();
  const absl::MutexLock lock(&mutex_);
  for (const std::string& job : marked) waiting_.try_emplace(job);
  return absl::OkStatus();
}

std::vector<std::string> Examiner::TakeDueJobs() {
  std::erase_if(rests_until_, [](const auto& rest) { return rest.second <= SteadyNow(); });
  std::vector<std::string> due;
  const absl::MutexLock lock(&mutex_);
  for (const auto& [job, need] : waiting_) {
    if (need.is_awaited || !rests_until_.contains(job)) due.push_back(job);
  }
  for (const std::string& job : due) under_way_.insert(waiting_.extract(job));
  return due;
}

// All are written in one transaction, since much of its cost is the same however little it holds.
// Those that could not be examined stay in `under_way_`.
absl::Status Examiner::Examine(std::span<const std::string> jobs) {
  absl::Status status;
  std::vector<Visit> visits;
  for (const std::string& job : jobs) {
    const absl::Time start = SteadyNow();
    const auto visit = [&](store::Tables& tables) -> absl::StatusOr<Visit> {
      return Visit(tables, job, agents_.CountJobs());
    };
    absl::StatusOr<Visit> made = store_.Read(visit);
    // Only a transaction that writes can set a damaged job aside.
    if (absl::IsDataLoss(made.status())) made = store_.TransactOn({job}, visit);
    status.Update(made.status());
    if (!made.ok()) continue;
    if (made->is_large()) {
      rests_until_[job] = SteadyNow() + std::min(9 * (SteadyNow() - start), kLongestRest);
      malloc_trim(0);  // Its ranks took far more than anything else will.
    }
    visits.push_back(*std::move(made));
  }
  if (visits.empty()) return status;
  RETURN_IF_ERROR(store_.TransactOn({jobs.begin(), jobs.end()}, [&](store::Tables& tables) {
    std::erase_if(visits, [&](const Visit& visit) { return !visit.Keep(tables); });
    return absl::OkStatus();
  }));
  for (const Visit& visit : visits) visit.Command(agents_);
  const absl::MutexLock lock(&mutex_);
  for (const Visit& visit : visits) under_way_.erase(visit.id());
  return status;
}

}  // namespace ranktap::ingest
