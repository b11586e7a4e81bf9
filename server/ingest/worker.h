// A thread that does the same task again and again, and that others can wait for. The Examiner has
// one to examine jobs, and the collector has one to read journals.

#pragma once

#include <cstdint>
#include <functional>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace ranktap::ingest {

class Worker {
 public:
  // How long to rest after a pass. CatchUp() cuts any rest short.
  struct Rest {
    absl::Duration least;  // Even after Notify().
    absl::Duration most;   // Even without it.
  };

  // The first pass begins at once, and counts as urgent.
  explicit Worker(std::function<Rest()> pass);
  // Waits for the pass under way.
  ~Worker();

  // There is work for another pass.
  void Notify(bool is_urgent);
  // Waits for the end of a pass that began after the last urgent notice. False if it gave up.
  bool CatchUp(absl::Duration patience = absl::InfiniteDuration());

 private:
  void Run();

  const std::function<Rest()> pass_;
  absl::Mutex mutex_;
  bool has_work_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_stopping_ ABSL_GUARDED_BY(mutex_) = false;
  // Counts of urgent notices.
  int64_t given_ ABSL_GUARDED_BY(mutex_) = 1;
  int64_t awaited_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t served_ ABSL_GUARDED_BY(mutex_) = 0;
  std::thread thread_;
};

}  // namespace ranktap::ingest
