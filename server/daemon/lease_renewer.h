// Keeps renewing a collector's lease (lease.h), on a thread of its own. RunCollector() starts it,
// and has the store ask Holds() before each commit.
#pragma once

#include <optional>
#include <thread>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "server/daemon/lease.h"

namespace ranktap {

// It renews from the moment that the lease is taken, because opening a large store can take
// minutes. Any thread may call it. It lasts until the process exits.
class LeaseRenewer {
 public:
  explicit LeaseRenewer(Lease lease) : lease_(std::move(lease)) {
    std::thread([this] {
      while (Renew()) absl::SleepFor(Lease::kRenewEvery);
    }).detach();
  }

  // A collector that was frozen may have been replaced, and locks may not keep it from the store.
  bool Holds() {
    const absl::MutexLock lock(&mutex_);
    return lease_ && (SteadyNow() - renewed_at_ < 2 * Lease::kRenewEvery || RenewLocked());
  }

  bool Renew() {
    const absl::MutexLock lock(&mutex_);
    return lease_ && RenewLocked();
  }

  void Release() {
    const absl::MutexLock lock(&mutex_);
    if (lease_) std::exchange(lease_, std::nullopt)->Release();
  }

 private:
  bool RenewLocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    renewed_at_ = SteadyNow();
    if (!lease_->Renew()) lease_.reset();
    return lease_.has_value();
  }

  absl::Mutex mutex_;
  std::optional<Lease> lease_ ABSL_GUARDED_BY(mutex_);
  absl::Time renewed_at_ ABSL_GUARDED_BY(mutex_) = SteadyNow();
};

}  // namespace ranktap
