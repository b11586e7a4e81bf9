#include "server/store/quota.h"

#include <algorithm>

#include "core/os/clock.h"
#include "core/os/status.h"
#include "server/store/steps.h"

namespace ranktap::store {
namespace {

class Pruner {
 public:
  Pruner(Store& store, const Keep& keep, absl::Time up_since, absl::Time now, Pruning& done)
      : store_(store), keep_(keep), up_since_(up_since), now_(now), done_(done) {}

  absl::Status Run() {
    if (keep_.age != absl::InfiniteDuration()) RETURN_IF_ERROR(RemoveOld());
    RETURN_IF_ERROR(Measure());
    if (done_.bytes > keep_.bytes) RETURN_IF_ERROR(MakeRoom());
    const bool has_changed =
        done_.too_old.size() + done_.coarsened.size() + done_.removed.size() > 0;
    return has_changed ? store_.Shrink() : absl::OkStatus();
  }

 private:
  // Says whether it changed the job. With none, the job is removed.
  using Change = std::function<bool(Tables&, v1::Job&)>;
  using Condition = absl::FunctionRef<bool(const v1::Job&)>;

  // A damaged one may have lost its pin.
  static bool IsPinned(const v1::Job& job) {
    return job.labels().contains(kPinned) || !job.damage().empty();
  }
  bool MayRun(const v1::Job& job) const {
    return job.state() == v1::Job::RUNNING &&
           (now_ - FromProto(job.update_time()) < absl::Hours(24) ||
            now_ - up_since_ < absl::Minutes(10));
  }
  bool IsInUse(const v1::Job& job) const { return MayRun(job) || job.id() == newest_; }
  bool HasRoom() const { return done_.bytes <= keep_.bytes / 10 * 9; }

  absl::Status RemoveOld() {
    const absl::Time limit = now_ - keep_.age;
    return Sweep(
        [&](const v1::Job& job) { return FromProto(job.start_time()) >= limit; },
        [&](const v1::Job& job) { return !MayRun(job) && FromProto(job.update_time()) < limit; },
        nullptr, done_.too_old);
  }

  absl::Status MakeRoom() {
    RETURN_IF_ERROR(store_.Read([&](Tables& tables) {
      if (const std::optional<v1::Job> job = tables.NewestJob()) newest_ = job->id();
      return absl::OkStatus();
    }));
    const auto has_room = [&](const v1::Job&) { return HasRoom(); };
    const auto is_idle = [&](const v1::Job& job) { return !IsInUse(job); };
    RETURN_IF_ERROR(Sweep(
        has_room, [&](const v1::Job& job) { return is_idle(job) && HasDetail(job); },
        [](Tables& tables, v1::Job& job) { return Coarsen(tables, job, kLeastStepsKept); },
        done_.coarsened));
    // A store is full most of the time, and the jobs that people look at should not pay for that.
    RETURN_IF_ERROR(HalveThoseInUse(keep_.bytes / 4));
    RETURN_IF_ERROR(Sweep(has_room, is_idle, nullptr, done_.removed));
    return HalveThoseInUse(0);
  }

  absl::Status HalveThoseInUse(uint64_t larger_than) {
    for (int steps = kMostStepsKept / 2; steps >= kLeastStepsKept; steps /= 2) {
      RETURN_IF_ERROR(
          Sweep([&](const v1::Job&) { return HasRoom(); },
                [&](const v1::Job& job) { return IsInUse(job) && HasDetail(job, steps); },
                [&](Tables& tables, v1::Job& job) {
                  return tables.SizeOf(job.id()) > larger_than && Coarsen(tables, job, steps);
                },
                done_.coarsened));
    }
    return absl::OkStatus();
  }

  static bool HasDetail(const v1::Job& job, int steps = kLeastStepsKept) {
    return job.steps_kept() > steps && job.periods() > steps;
  }

  static bool Coarsen(Tables& tables, v1::Job& job, int steps) {
    job.set_steps_kept(steps);
    ForgetOldSteps(tables, job);
    tables.PutJob(job);
    return true;
  }

  // Changes the unpinned jobs that are due, the oldest first, until it is over.
  absl::Status Sweep(Condition is_over, Condition is_due, const Change& change,
                     std::vector<Pruning::Job>& changed) {
    for (JobPlace after = {.start_ns = INT64_MIN};;) {
      std::vector<v1::Job> jobs;
      RETURN_IF_ERROR(store_.Read([&](Tables& tables) {
        jobs = tables.ListOldestJobs(after, 200);
        return absl::OkStatus();
      }));
      if (jobs.empty()) return absl::OkStatus();
      after = JobPlace::Of(jobs.back());
      // Another collector may be making room too.
      if (store_.is_shared() && std::ranges::any_of(jobs, is_due)) RETURN_IF_ERROR(Measure());
      for (const v1::Job& job : jobs) {
        if (is_over(job)) return absl::OkStatus();
        if (!IsPinned(job) && is_due(job))
          RETURN_IF_ERROR(Apply(job.id(), is_due, change, changed));
      }
    }
  }

  // The job is read again, since it may have been pinned or heard from meanwhile.
  absl::Status Apply(const std::string& id, Condition is_due, const Change& change,
                     std::vector<Pruning::Job>& changed) {
    // To measure all of PostgreSQL's takes long.
    const auto size = [&](Tables& tables) -> absl::StatusOr<uint64_t> {
      return store_.is_shared() ? tables.SizeOf(id) : tables.Size();
    };
    std::optional<v1::Job> job;
    bool is_overtaken = true;
    const auto may = [&](const v1::Job& found) {
      is_overtaken = IsPinned(found) || !is_due(found);
      if (!is_overtaken) job = found;
      return !is_overtaken;
    };
    ASSIGN_OR_RETURN(const uint64_t before, store_.Read(size));
    RETURN_IF_ERROR(!change ? store_.RemoveJobIf(id, may).status()
                            : store_.TransactOn({id}, [&](Tables& tables) {
                                if (const std::optional<v1::Job> found = tables.GetJob(id);
                                    found && may(*found) && !change(tables, *job))
                                  job.reset();
                                return absl::OkStatus();
                              }));
    ASSIGN_OR_RETURN(const uint64_t after, store_.Read(size));
    done_.bytes -= std::min(before - std::min(after, before), done_.bytes);
    const bool is_listed =
        job && IsInUse(*job) && std::ranges::count(changed, id, &Pruning::Job::id) > 0;
    if (job && !is_listed) changed.push_back({id, job->name()});
    return is_overtaken ? Measure() : absl::OkStatus();
  }

  absl::Status Measure() {
    return store_.Read([&](Tables& tables) {
      done_.bytes = tables.Size();
      return absl::OkStatus();
    });
  }

  Store& store_;
  const Keep keep_;
  const absl::Time up_since_;
  const absl::Time now_;
  Pruning& done_;
  std::string newest_;
};

}  // namespace

absl::Status Prune(Store& store, const Keep& keep, absl::Time up_since, absl::Time now,
                   Pruning& done) {
  return Pruner(store, keep, up_since, now, done).Run();
}

}  // namespace ranktap::store
