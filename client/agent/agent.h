// The main loop of ranktap-agent, the process that reads and reports the ranks of one node. It
// watches the processes of one launch, from their first request to their exit. main.cc runs it.

#pragma once

#include <future>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/agent/listener.h"
#include "client/agent/node.h"
#include "client/agent/proc/launchers.h"
#include "client/agent/rank.h"
#include "core/config/settings.h"
#include "core/os/waker.h"

namespace ranktap::agent {

class Agent {
 public:
  Agent(uint64_t job_key, Descriptor listener, Settings settings)
      : job_key_(job_key), listener_(std::move(listener)), settings_(std::move(settings)) {}

  // Returns when they are all gone and their figures are safe.
  void Run();

 private:
  struct Member {
    std::unique_ptr<Rank> rank;  // It has a segment.
    Node* node = nullptr;        // Null until its job is known.
  };

  void Step(bool may_have_exits);
  void NoticeExits();
  void Handle(Listener::Message message);
  void Look(Member& member);

  bool IsDone() const;
  // Returns whether a rank may have exited.
  bool Sleep() const;

  const uint64_t job_key_;
  Waker waker_;
  Listener listener_;
  const Settings settings_;
  std::vector<Member> members_;
  std::vector<Descriptor> waiting_;               // Connections to close once all is saved.
  absl::Time hold_until_ = absl::InfinitePast();  // Nor are they closed before this.
  bool is_holding_ = false;
  Launchers launchers_;
  std::future<v1::Scheduler> time_limit_;
  Node* time_limit_node_ = nullptr;
  std::map<std::string, Node> nodes_;  // By job id. Nearly always one.
};

}  // namespace ranktap::agent
