#include "server/ingest/committer.h"

#include <future>
#include <set>
#include <utility>

#include "core/os/clock.h"
#include "core/text/text.h"
#include "server/ingest/batch.h"

namespace ranktap::ingest {
namespace {

// In memory.
constexpr size_t kFullGroupBytes = 32 << 20;

// Much of a commit's cost is the same however little it holds, so with many senders it pays to wait
// for more. With a few, it would only keep them waiting.
absl::Duration RestAfter(size_t senders) {
  return std::clamp((static_cast<int64_t>(senders) - 2) * absl::Milliseconds(4),
                    absl::ZeroDuration(), absl::Milliseconds(200));
}

}  // namespace

Committer::Committer(store::Store& store, ConnectedAgents& agents, Observer observer)
    : store_(store), agents_(agents), observer_(std::move(observer)), examiner_(store, agents) {
  thread_ = std::thread([this] {
    for (absl::Duration rest;;) {
      Group group = AwaitGroup(rest);
      if (group.empty()) return;
      CommitGroup(group);
      rest = RestAfter(group.size());
    }
  });
}

Committer::~Committer() {
  {
    const absl::MutexLock lock(&mutex_);
    stopping_ = true;
  }
  thread_.join();
}

void Committer::Submit(Arrival arrival, Done done) {
  Submission submission{.done = std::move(done)};
  submission.arrivals.push_back(std::move(arrival));
  Enqueue(std::move(submission));
}

absl::Status Committer::Commit(std::vector<Arrival> arrivals) {
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> future = outcome->get_future();
  Enqueue(
      {std::move(arrivals), [outcome](const absl::Status& status) { outcome->set_value(status); }});
  return future.get();
}

v1::CollectorHealth Committer::health() {
  const absl::MutexLock lock(&mutex_);
  return health_;
}

void Committer::Enqueue(Submission submission) {
  size_t bytes = 0;
  for (const Arrival& arrival : submission.arrivals)
    bytes += arrival.bytes != 0 ? arrival.bytes : arrival.delivery.SpaceUsedLong();
  const auto has_room = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return next_bytes_ < kFullGroupBytes;
  };
  const absl::MutexLock lock(&mutex_, absl::Condition(&has_room));
  next_bytes_ += bytes;
  next_.push_back(std::move(submission));
}

Committer::Group Committer::AwaitGroup(absl::Duration rest) {
  const auto is_full = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return stopping_ || next_bytes_ >= kFullGroupBytes;
  };
  const auto has_work = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return stopping_ || !next_.empty();
  };
  const absl::MutexLock lock(&mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&is_full), rest);
  mutex_.Await(absl::Condition(&has_work));
  next_bytes_ = 0;
  return std::exchange(next_, {});
}

void Committer::CommitGroup(Group& group) {
  const absl::Time start = SteadyNow();
  std::vector<Arrival> taken;
  std::vector<Batch::ChangedJob> changed;
  std::set<std::string> jobs;
  for (const Submission& submission : group) {
    for (const Arrival& arrival : submission.arrivals) jobs.insert(arrival.job);
  }
  const absl::Status status =
      store_.TransactOn({jobs.begin(), jobs.end()}, [&](store::Tables& tables) {
        Batch batch(tables);
        for (Submission& submission : group) {
          for (Arrival& arrival : submission.arrivals) {
            if (submission.status = batch.Add(arrival); !submission.status.ok()) break;
            taken.push_back(std::move(arrival));
          }
        }
        changed = batch.Finish();
        return absl::OkStatus();
      });
  Count(status, taken.size(), SteadyNow() - start);
  if (status.ok()) {
    observer_(taken);
    for (const Arrival& arrival : taken) {
      for (const v1::Window& window : arrival.delivery.windows()) {
        if (window.by_tree()) agents_.Confirm(arrival.job, window);
      }
    }
    examiner_.Notice(changed);
    if (std::ranges::any_of(changed,
                            [](const auto& job) { return job.ranks > store::kRanksPerBlock; }))
      renewer_.Notify();
  }
  for (const Submission& submission : group)
    submission.done(status.ok() ? submission.status : status);
}

void Committer::Count(const absl::Status& status, size_t deliveries, absl::Duration time) {
  const absl::MutexLock lock(&mutex_);
  health_.set_failure(ValidUtf8(status.message()));
  health_.set_commit_time_ns(health_.commit_time_ns() + absl::ToInt64Nanoseconds(time));
  if (!status.ok()) return health_.set_failed_commits(health_.failed_commits() + 1);
  health_.set_commits(health_.commits() + 1);
  health_.set_deliveries(health_.deliveries() + deliveries);
}

}  // namespace ranktap::ingest
