#include "server/daemon/relay.h"

#include <algorithm>

#include "core/os/variables.h"

namespace ranktap {

Relay::Relay(Home home, ingest::ConnectedAgents& agents) : home_(std::move(home)), agents_(agents) {
  std::thread([this] { Run(); }).detach();
}

void Relay::Forward(std::span<const ingest::Arrival> arrivals) {
  const absl::MutexLock lock(&mutex_);
  for (const ingest::Arrival& arrival : arrivals) {
    const Uplink::Options options{home_.connection_file(), home_.journals(),
                                  Variable(kRunIdVariable), [this] { waker_.Wake(); }};
    uplinks_.try_emplace(arrival.job, options)
        .first->second.Send(arrival.delivery, SteadyNow(), true);
  }
  waker_.Wake();
  const auto is_settled = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return std::all_of(uplinks_.begin(), uplinks_.end(),
                       [](const auto& entry) { return entry.second.IsSettled(); });
  };
  mutex_.Await(absl::Condition(&is_settled));
}

void Relay::Run() {
  for (;;) waker_.SleepUntil(Advance());
}

absl::Time Relay::Advance() {
  const absl::MutexLock lock(&mutex_);
  absl::Time due = absl::InfiniteFuture();
  for (auto& [job, uplink] : uplinks_) {
    for (const v1::Receipt& receipt : uplink.Advance(SteadyNow())) {
      for (const v1::Command& command : receipt.commands()) agents_.Command(job, command);
    }
    due = std::min(due, uplink.due());
  }
  // An agent that comes back says everything again, so nothing need be kept for it.
  std::erase_if(uplinks_, [this](const auto& entry) {
    return entry.second.IsSettled() && !agents_.HasStreams(entry.first);
  });
  return due;
}

}  // namespace ranktap
