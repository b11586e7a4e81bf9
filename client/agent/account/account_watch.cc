#include "client/agent/account/account_watch.h"

#include "absl/time/clock.h"
#include "core/os/clock.h"

namespace ranktap::agent {
namespace {

constexpr absl::Duration kBetweenRounds = absl::Milliseconds(20);
constexpr double kShareOfOneCore = 0.008;
constexpr size_t kMostRanksInRound = 16;
constexpr int kMostCapturesInRound = 64;

}  // namespace

AccountWatch::AccountWatch(Unwinder& unwinder)
    : unwinder_(unwinder), loop_(kShareOfOneCore, [this] { return Round(); }) {}

std::shared_ptr<AccountWatch::Watched> AccountWatch::Add(pid_t pid, pid_t main_thread,
                                                         std::optional<segment::View> view) {
  auto watched = std::make_shared<Watched>(pid, main_thread, view, unwinder_);
  if (!loop_.Start()) {
    const absl::MutexLock lock(&watched->mutex_);
    watched->seen_.obstacle = "the agent could not start a thread; see `ulimit -u`";
  }
  const absl::MutexLock lock(&mutex_);
  ranks_.push_back(watched);
  return watched;
}

absl::Duration AccountWatch::Round() {
  std::vector<std::shared_ptr<Watched>> round;
  {
    const absl::MutexLock lock(&mutex_);
    std::erase_if(ranks_, std::mem_fn(&std::weak_ptr<Watched>::expired));
    for (size_t i = 0; i < std::min(ranks_.size(), kMostRanksInRound); ++i) {
      if (auto rank = ranks_[(next_ + i) % ranks_.size()].lock()) round.push_back(std::move(rank));
    }
  }
  int captures = 0;
  size_t begun = 0;
  for (const absl::Time now = SteadyNow(); begun < round.size() && captures < kMostCapturesInRound;)
    captures += round[begun++]->looks_.Begin(now);
  round.resize(begun);
  next_ += begun;
  if (captures > 0) absl::SleepFor(ThreadProbe::kWait);
  for (const absl::Time now = SteadyNow(); const std::shared_ptr<Watched>& rank : round) {
    rank->looks_.Finish(now);
    rank->Publish();
  }
  return kBetweenRounds;
}

void AccountWatch::Watched::Publish() {
  const Sightings latest = looks_.Take();
  const absl::MutexLock lock(&mutex_);
  seen_.Add(latest);
}

Sightings AccountWatch::Watched::Take() {
  const absl::MutexLock lock(&mutex_);
  return seen_.Take();
}

}  // namespace ranktap::agent
