#include "server/daemon/store_pruner.h"

#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/log.h"
#include "core/text/text.h"
#include "server/store/quota.h"

namespace ranktap {
namespace {

constexpr size_t kMostNotices = 10;
constexpr absl::Duration kLeastPause = absl::Seconds(2);

// "melt (3fa2c01d9e77)", or "melt (3fa2c01d9e77) and 4 other jobs".
std::string Named(const std::vector<store::Pruning::Job>& jobs) {
  return absl::StrCat(jobs[0].name, " (", jobs[0].id, ")",
                      jobs.size() == 1 ? "" : " and " + Plural(jobs.size() - 1, "other job"));
}

}  // namespace

void StorePruner::Start() {
  std::thread([this] {
    for (absl::Duration pause = kLeastPause;;) {
      absl::SleepFor(pause);
      const absl::Time start = SteadyNow();
      Prune();
      pause = std::clamp(200 * (SteadyNow() - start), kLeastPause,
                         absl::Minutes(store_.is_shared() ? 10 : 1));
    }
  }).detach();
}

void StorePruner::Describe(v1::CollectorHealth& health) {
  const absl::MutexLock lock(&mutex_);
  health.set_store_bytes(bytes_);
  health.mutable_notices()->Add(notices_.begin(), notices_.end());
}

void StorePruner::Prune() {
  store::Pruning done;
  const absl::Status status = store::Prune(store_, keep_, up_since_, absl::Now(), done);
  if (!status.ok()) up_since_ = absl::Now();
  const std::string limit = absl::StrCat(FormatBytes(keep_.bytes), " (--keep)");
  if (!done.too_old.empty())
    Tell(absl::StrCat("removed ", Named(done.too_old), ", older than ",
                      FormatTime(absl::ToDoubleNanoseconds(keep_.age)), " (--keep)"));
  if (!done.coarsened.empty())
    Tell(
        absl::StrCat("coarsened the history of ", Named(done.coarsened), " to stay under ", limit));
  if (!done.removed.empty())
    Tell(absl::StrCat("removed ", Named(done.removed), " to stay under ", limit));
  for (const auto* jobs : {&done.too_old, &done.removed}) {
    for (size_t i = 1; i < jobs->size(); ++i) Log("removed " + Named({(*jobs)[i]}));
  }
  if (!status.ok()) return Log("cannot prune the store", status);
  const bool is_over = done.bytes > keep_.bytes;
  if (!std::exchange(was_over_, is_over) && is_over)
    Tell(absl::StrCat("the store is over ", limit,
                      ", but what is left runs, is pinned or is the newest"));
  const absl::MutexLock lock(&mutex_);
  bytes_ = done.bytes;
}

void StorePruner::Tell(const std::string& notice) {
  Log(notice);
  const absl::MutexLock lock(&mutex_);
  notices_.push_back(absl::FormatTime("%Y-%m-%d %H:%M ", absl::Now(), absl::LocalTimeZone()) +
                     notice);
  if (notices_.size() > kMostNotices) notices_.pop_front();
}

}  // namespace ranktap
