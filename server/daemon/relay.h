// Passes all that a private collector counts on to the home: to the home's collector while there is
// one, and to a journal while there is not. StartPrivateCollector() makes it.
//
//   agents --> Committer -- Forward() --> Relay --- deliveries --> home's collector, or a journal
//   agents <-- ConnectedAgents <--------- Relay <-- commands ----- home's collector
//              '----- the private collector --'
#pragma once

#include <map>
#include <span>
#include <string>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "core/config/home.h"
#include "core/delivery/uplink.h"
#include "core/os/waker.h"
#include "server/ingest/arrival.h"
#include "server/ingest/connected_agents.h"

namespace ranktap {

// It has one Uplink for each job, and a thread that drives them. It lasts until the process exits.
class Relay {
 public:
  Relay(Home home, ingest::ConnectedAgents& agents);

  // Returns once the arrivals would outlive this process, so that they may be acknowledged.
  void Forward(std::span<const ingest::Arrival> arrivals);

 private:
  [[noreturn]] void Run();
  absl::Time Advance();

  const Home home_;
  ingest::ConnectedAgents& agents_;
  Waker waker_;
  absl::Mutex mutex_;
  std::map<std::string, Uplink> uplinks_ ABSL_GUARDED_BY(mutex_);  // By job.
};

}  // namespace ranktap
