#include "server/ingest/committer.h"

#include <future>
#include <utility>

#include "server/ingest/batch.h"

namespace ranktap::ingest {

Committer::Committer(store::Store& store, Hub& hub, Observer observer)
    : store_(store), hub_(hub), observer_(std::move(observer)) {
  thread_ = std::thread([this] {
    for (Lot lot = AwaitLot(); !lot.waiting.empty(); lot = AwaitLot()) CommitLot(std::move(lot));
  });
}

Committer::~Committer() {
  {
    const absl::MutexLock lock(&mutex_);
    stopping_ = true;
  }
  thread_.join();
}

void Committer::Submit(Arrival arrival, Done done) { Enqueue({&arrival, 1}, std::move(done)); }

absl::Status Committer::Commit(std::vector<Arrival> arrivals) {
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> future = outcome->get_future();
  Enqueue(arrivals, [outcome](const absl::Status& status) { outcome->set_value(status); });
  return future.get();
}

void Committer::Enqueue(std::span<Arrival> arrivals, Done done) {
  const absl::MutexLock lock(&mutex_);
  std::move(arrivals.begin(), arrivals.end(), std::back_inserter(next_.arrivals));
  next_.waiting.push_back(std::move(done));
}

Committer::Lot Committer::AwaitLot() {
  const auto has_work = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return stopping_ || !next_.waiting.empty();
  };
  const absl::MutexLock lock(&mutex_, absl::Condition(&has_work));
  return std::exchange(next_, {});
}

void Committer::CommitLot(Lot lot) {
  Batch::Commands commands;
  const absl::Status status = store_.Transact([&](store::Tables& tables) {
    Batch batch(tables);
    for (Arrival& arrival : lot.arrivals) batch.Add(arrival);
    commands = batch.Finish();
    return absl::OkStatus();
  });
  if (status.ok()) {
    observer_(lot.arrivals);
    for (const Arrival& arrival : lot.arrivals) {
      for (const v1::Window& window : arrival.delivery.windows()) {
        if (window.by_tree()) hub_.Confirm(arrival.job, window);
      }
    }
    for (const auto& [job, command] : commands) hub_.Command(job, command);
  }
  for (const Done& done : lot.waiting) done(status);
}

}  // namespace ranktap::ingest
