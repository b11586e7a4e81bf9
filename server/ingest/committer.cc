#include "server/ingest/committer.h"

#include <future>
#include <utility>

#include "server/ingest/batch.h"

namespace ranktap::ingest {

Committer::Committer(store::Store& store, Observer observer)
    : store_(store), observer_(std::move(observer)) {
  thread_ = std::thread([this] {
    for (auto work = AwaitWork(); !work.empty(); work = AwaitWork()) CommitAll(std::move(work));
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
  Submission submission{{}, std::move(done)};
  submission.arrivals.push_back(std::move(arrival));
  Enqueue(std::move(submission));
}

absl::Status Committer::Commit(std::vector<Arrival> arrivals) {
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  Enqueue(
      {std::move(arrivals), [outcome](const absl::Status& status) { outcome->set_value(status); }});
  return outcome->get_future().get();
}

void Committer::Enqueue(Submission submission) {
  const absl::MutexLock lock(&mutex_);
  queue_.push_back(std::move(submission));
}

std::vector<Committer::Submission> Committer::AwaitWork() {
  const auto has_work = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return stopping_ || !queue_.empty();
  };
  const absl::MutexLock lock(&mutex_, absl::Condition(&has_work));
  return std::exchange(queue_, {});
}

void Committer::CommitAll(std::vector<Submission> submissions) {
  const absl::Status status = store_.Transact([&](store::Tables& tables) {
    Batch batch(tables);
    for (Submission& submission : submissions) {
      for (Arrival& arrival : submission.arrivals) batch.Add(arrival);
    }
    batch.Finish();
    return absl::OkStatus();
  });
  for (const Submission& submission : submissions) {
    for (const Arrival& arrival : submission.arrivals) {
      if (status.ok()) observer_(arrival);
    }
    submission.done(status);
  }
}

}  // namespace ranktap::ingest
