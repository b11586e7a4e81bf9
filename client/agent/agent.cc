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

// Tasks without MPI need not overlap in time, and only one agent can make them one job.
constexpr absl::Duration kWaitForTasks = absl::Seconds(2);

}  // namespace

void Agent::Observe(Observed&& observed) {
  termination_ = Signals({SIGTERM});
  observes_measured_job_ = observed.is_measured_job;
  for (auto& [number, claim] : observed.ranks) {
    Member& member = members_.emplace_back(Member{std::make_unique<Rank>(claim.pid(), nullptr),
                                                  &NodeOf(observed.job, number, observed.age),
                                                  std::move(claim)});
    launchers_.AddThoseOf(member.rank->process());
    member.node->Observe(*member.rank, number, observed.expects_mpi);
    member.node->Report(*member.rank);
  }
}

void Agent::Run() {
  for (Step(true); !IsDone();) Step(Sleep());
  listener_.StopListening();
  for (Step(true); !IsDone();) Step(Sleep());
}

void Agent::Step(bool may_have_exits) {
  for (Listener::Message& message : listener_.Receive()) Handle(std::move(message));
  if (may_have_exits) NoticeExits();
  if (may_have_exits) NoticeDismissals();
  NoticeTermination();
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

void Agent::NoticeDismissals() {
  for (Member& member : members_) {
    if (!member.claim || !member.claim->IsDismissed()) continue;
    member.rank->Detach(true);
    observes_measured_job_ ? member.node->Report(*member.rank) : member.node->Detach(true);
  }
  for (Member& member : members_) {
    if (member.rank->IsOver()) member.claim.reset();
  }
}

// Slurm sends it to the ranks too, and their end is still to be told.
void Agent::NoticeTermination() {
  if (termination_ && termination_->Take()) detach_at_ = SteadyNow() + absl::Seconds(2);
  if (SteadyNow() < detach_at_) return;
  detach_at_ = absl::InfiniteFuture();
  for (auto& [id, node] : nodes_) node.Detach(false);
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
  if (member.node == nullptr) Place(member);
  // It may have begun as a job without MPI.
  if (rank.IsIn(segment::Phase::kInitialized) && !std::exchange(member.has_told_mpi, true)) {
    v1::Job amendment;
    amendment.set_mpi_library(MpiLibraryIn(rank.segment()->header()));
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

void Agent::Place(Member& member) {
  Rank& rank = *member.rank;
  const segment::Header& header = rank.segment()->header();
  // A number that is taken shows that the tasks have been launched again.
  uint64_t key = KeyOfJob(job_key_, rank.process().pid(), header);
  while (nodes_.contains(JobIdOf(key)) && nodes_.at(JobIdOf(key)).HasRank(header.rank))
    key = Mix(key, getpid());
  member.node = &NodeOf(
      DescribeJob(JobIdOf(key), ArgumentsIn(header), header.ranks, MpiLibraryIn(header), settings_),
      header.rank, {});
  member.node->Admit(rank, header.rank, settings_.sample);
  member.has_told_mpi = !MpiLibraryIn(header).empty();
  const bool awaits_tasks = rank.IsIn(segment::Phase::kNoMpi) && !member.node->has_all_ranks();
  linger_until_ = SteadyNow() + (awaits_tasks ? kWaitForTasks : absl::ZeroDuration());
}

Node& Agent::NodeOf(const v1::Job& job, int rank, absl::Duration age) {
  const Uplink::Options options{settings_.ConnectionFile(), Home{settings_.home}.journals(),
                                job.run_id(), [this] { waker_.Wake(); }};
  Node& node = nodes_.try_emplace(job.id(), job, options, SteadyNow(), age).first->second;
  if (rank == 0 && job.has_scheduler() && time_limit_node_ == nullptr) {
    time_limit_node_ = &node;
    time_limit_ = InBackground(AskForTimeLimit, options.wake);
  }
  return node;
}

bool Agent::IsDone() const {
  return SteadyNow() >= linger_until_ && std::ranges::all_of(members_, [](const Member& member) {
           return member.rank->IsOver() && (member.node == nullptr || member.node->IsSettled());
         });
}

bool Agent::Sleep() const {
  absl::Time deadline = detach_at_;
  if (linger_until_ + absl::Milliseconds(100) > SteadyNow())
    deadline = std::min(deadline, std::max(linger_until_, SteadyNow() + absl::Milliseconds(10)));
  for (const auto& [id, node] : nodes_) deadline = std::min(deadline, node.due());
  if (is_holding_) deadline = std::min(deadline, hold_until_);
  std::vector<int> descriptors = listener_.descriptors();
  std::ranges::copy(launchers_.descriptors(), std::back_inserter(descriptors));
  for (const Member& member : members_) {
    if (!member.rank->IsOver()) descriptors.push_back(member.rank->process().exit_descriptor());
    if (member.claim) descriptors.push_back(member.claim->descriptor());
  }
  if (termination_) descriptors.push_back(termination_->descriptor());
  const bool must_ask = std::ranges::any_of(descriptors, [](int number) { return number < 0; });
  if (must_ask) deadline = std::min(deadline, SteadyNow() + absl::Milliseconds(200));
  return waker_.SleepUntil(deadline, descriptors) || must_ask;
}

}  // namespace ranktap::agent
