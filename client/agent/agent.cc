#include "client/agent/agent.h"

#include <algorithm>

#include "client/agent/background.h"
#include "client/agent/describe.h"
#include "client/agent/scheduler.h"
#include "core/config/home.h"

namespace ranktap::agent {
namespace {

// Time for the collector to ask the other nodes for their totals. A rank waits a second at most.
constexpr absl::Duration kHoldAbortFor = absl::Milliseconds(700);

}  // namespace

void Agent::Run() {
  for (Step(true); !IsDone();) Step(Sleep());
  listener_.StopListening();
  for (Step(true); !IsDone();) Step(Sleep());
}

void Agent::Step(bool may_have_exits) {
  for (Listener::Message& message : listener_.Receive()) Handle(std::move(message));
  if (may_have_exits) NoticeExits();
  if (IsReady(time_limit_)) {
    v1::Job amendment;
    *amendment.mutable_scheduler() = time_limit_.get();
    time_limit_node_->Amend(amendment);
  }
  bool is_saved = true;
  for (auto& [id, node] : nodes_) {
    node.Advance(SteadyNow());
    is_saved &= node.IsSaved();
  }
  is_holding_ = SteadyNow() < hold_until_;
  if (is_saved && !is_holding_) waiting_.clear();
}

// How a process ended can be read only for a moment, so that comes before any other work.
void Agent::NoticeExits() {
  const Launchers::Exits launchers = launchers_.NoticeExits();
  std::vector<Member*> exited;
  for (Member& member : members_) {
    Rank& rank = *member.rank;
    const bool has_just_exited = rank.NoticeExit();
    if (has_just_exited) exited.push_back(&member);
    // Of two that went together, a launcher that merely exited may have followed the rank.
    const bool outlived_one = rank.IsActive() ? launchers.any_was_killed || launchers.of_a_daemon
                                              : has_just_exited && launchers.any_was_killed;
    if (outlived_one && !rank.is_aborting()) rank.LoseLauncher();
  }
  for (Member* member : exited) Look(*member);
}

void Agent::Handle(Listener::Message message) {
  if (message.request == segment::Request::kAttach) {
    std::unique_ptr<RankSegment> segment = RankSegment::Map(*message.memfd);
    if (segment == nullptr) return;
    auto rank = std::make_unique<Rank>(message.pid, std::move(segment));
    launchers_.AddThoseOf(rank->process());
    return Look(members_.emplace_back(Member{std::move(rank)}));
  }
  const auto sender = std::find_if(members_.rbegin(), members_.rend(), [&](const Member& member) {
    return member.rank->process().pid() == message.pid;
  });
  if (sender != members_.rend()) Look(*sender);
  if (message.request == segment::Request::kSave) waiting_.push_back(std::move(message.connection));
}

// A process that is in MPI_Init has no rank yet, and one that dies there leaves nothing.
void Agent::Look(Member& member) {
  Rank& rank = *member.rank;
  if (rank.IsIn(segment::Phase::kInitializing)) return;
  const segment::Header& header = rank.segment()->header();
  const auto describe = [&] {
    return DescribeJob(JobId(job_key_, rank.process().pid(), header), header, settings_);
  };
  if (member.node == nullptr) {
    const v1::Job job = describe();
    const Uplink::Options options{settings_.ConnectionFile(), Home{settings_.home}.journals(),
                                  job.run_id(), [this] { waker_.Wake(); }};
    member.node = &nodes_.try_emplace(job.id(), job, options, SteadyNow()).first->second;
    member.node->Admit(rank, header.rank, settings_.sample);
    if (header.rank == 0 && job.has_scheduler() && time_limit_node_ == nullptr) {
      time_limit_node_ = member.node;
      time_limit_ = InBackground(AskForTimeLimit, options.wake);
    }
  } else if (header.ranks == 1 && rank.IsIn(segment::Phase::kInitialized)) {
    v1::Job amendment;  // It began as a job without MPI.
    amendment.set_mpi_library(describe().mpi_library());
    member.node->Amend(amendment);
  }
  member.node->Report(rank);
  // Slurm will kill every agent of the job with its ranks, as soon as this rank goes on.
  if (rank.is_aborting() && hold_until_ == absl::InfinitePast()) {
    member.node->ReportAll();
    hold_until_ =
        SteadyNow() + (member.node->has_all_ranks() ? absl::ZeroDuration() : kHoldAbortFor);
  }
}

bool Agent::IsDone() const {
  return std::all_of(members_.begin(), members_.end(), [](const Member& member) {
    return member.rank->has_exited() && (member.node == nullptr || member.node->IsSettled());
  });
}

bool Agent::Sleep() const {
  absl::Time deadline = absl::InfiniteFuture();
  for (const auto& [id, node] : nodes_) deadline = std::min(deadline, node.due());
  if (is_holding_) deadline = std::min(deadline, hold_until_);
  std::vector<int> descriptors = listener_.descriptors();
  std::ranges::copy(launchers_.descriptors(), std::back_inserter(descriptors));
  for (const Member& member : members_) {
    if (!member.rank->has_exited()) descriptors.push_back(member.rank->process().exit_descriptor());
  }
  const bool must_ask = std::ranges::any_of(descriptors, [](int number) { return number < 0; });
  if (must_ask) deadline = std::min(deadline, SteadyNow() + absl::Milliseconds(200));
  return waker_.SleepUntil(deadline, descriptors) || must_ask;
}

}  // namespace ranktap::agent
