// The main loop of ranktap-agent, the process that reads and reports the ranks of one node. It
// watches the processes of one launch, until they exit. main.cc runs it for ranks that have the
// library, and observe.cc for those that do not.

#pragma once

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/agent/claim.h"
#include "client/agent/listener.h"
#include "client/agent/node.h"
#include "client/agent/proc/launchers.h"
#include "client/agent/rank.h"
#include "core/config/settings.h"
#include "core/os/signals.h"
#include "core/os/waker.h"

namespace ranktap::agent {

class Agent {
 public:
  Agent(uint64_t job_key, Descriptor listener, Settings settings)
      : job_key_(job_key), listener_(std::move(listener)), settings_(std::move(settings)) {}

  // Takes on ranks that have handed over no segment. Only before Run().
  struct Observed {
    v1::Job job;
    absl::Duration age;  // Zero unless other agents began the job.
    // Whether other ranks of it are measured. If not, it ends once the library measures any.
    bool is_measured_job = false;
    bool expects_mpi = false;
    std::map<int, Claim> ranks;
  };
  void Observe(Observed&& observed);

  // Returns when they are all gone and their figures are safe.
  void Run();

 private:
  struct Member {
    std::unique_ptr<Rank> rank;
    Node* node = nullptr;        // Null until its job is known.
    std::optional<Claim> claim;  // While it is observed.
    bool has_told_mpi = false;
  };

  void Step(bool may_have_exits);
  void NoticeExits();
  void Handle(Listener::Message message);
  void Look(Member& member);
  void Place(Member& member);
  Node& NodeOf(const v1::Job& job, int rank, absl::Duration age);
  void NoticeDismissals();
  void NoticeTermination();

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
  bool observes_measured_job_ = false;
  std::optional<Signals> termination_;  // While it observes.
  absl::Time detach_at_ = absl::InfiniteFuture();
  absl::Time linger_until_ = absl::InfinitePast();
  Launchers launchers_;
  std::future<v1::Scheduler> time_limit_;
  Node* time_limit_node_ = nullptr;
  std::map<std::string, Node> nodes_;  // By job id. Nearly always one.
};

}  // namespace ranktap::agent
