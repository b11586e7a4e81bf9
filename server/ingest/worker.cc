#include "server/ingest/worker.h"

#include <utility>

namespace ranktap::ingest {

Worker::Worker(std::function<Rest()> pass) : pass_(std::move(pass)), thread_([this] { Run(); }) {}

Worker::~Worker() {
  {
    const absl::MutexLock lock(&mutex_);
    is_stopping_ = true;
  }
  thread_.join();
}

void Worker::Notify(bool is_urgent) {
  const absl::MutexLock lock(&mutex_);
  has_work_ = true;
  given_ += is_urgent ? 1 : 0;
}

bool Worker::CatchUp(absl::Duration patience) {
  const absl::MutexLock lock(&mutex_);
  const int64_t awaited = awaited_ = given_;
  const auto is_done = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return served_ >= awaited; };
  return mutex_.AwaitWithTimeout(absl::Condition(&is_done), patience);
}

void Worker::Run() {
  const auto is_awaited = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return is_stopping_ || awaited_ > served_;
  };
  const auto is_needed = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return is_stopping_ || has_work_;
  };
  const absl::MutexLock lock(&mutex_);
  while (!is_stopping_) {
    has_work_ = false;
    const int64_t given = given_;
    mutex_.Unlock();
    const Rest rest = pass_();
    mutex_.Lock();
    served_ = given;
    mutex_.AwaitWithTimeout(absl::Condition(&is_awaited), rest.least);
    mutex_.AwaitWithTimeout(absl::Condition(&is_needed), rest.most - rest.least);
  }
}

}  // namespace ranktap::ingest
