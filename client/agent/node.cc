#include "client/agent/node.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "client/agent/context.h"
#include "core/model/hash.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/codec.h"

namespace ranktap::agent {
namespace {

constexpr size_t kMostPendingSnapshotBytes = 512 << 10;

}  // namespace

Node::Node(v1::Job job, Uplink::Options options, absl::Time now, absl::Duration age)
    : id_(Hash(RandomHex(8))),
      name_(NodeName()),
      start_(now - age),
      period_(absl::Nanoseconds(job.period_ns())),
      world_size_(job.ranks()),
      inspector_(id_, sites_, options.wake),
      stall_stacks_(inspector_, absl::Nanoseconds(job.stall_after_ns()), period_),
      suspension_(now),
      uplink_(std::move(options)),
      routes_([this](const Path& path, std::string_view module) { Meet(path, module); }),
      knows_mpi_(!job.mpi_library().empty()),
      next_period_(age / period_) {
  // Ranks that merely pause between calls are not worth a word, each period.
  report_after_ns_ = job.stall_after_ns() / 4;
  heartbeat_.set_node(id_);
  heartbeat_.set_name(name_);
  *pending_.mutable_job() = std::move(job);
}

void Node::Meet(const Path& path, std::string_view module) {
  if (names_.Knows(path.id())) return;
  sites_.Meet(*pending_.add_paths() = Encode(path), std::string(module));
  if (const std::optional<Path> other = names_.Add(path)) *pending_.add_paths() = Encode(*other);
}

void Node::Admit(Rank& rank, int32_t number, bool is_sampled) {
  rank.Begin(number, routes_, std::bind_front(&Sites::Merge, &sites_, rank.process().pid()),
             {&inspector_.account_watch(), &node_watch_, &gpu_watch_});
  if (ranks_.empty()) DescribeContext(rank.process().ReadEnvironment(), *pending_.mutable_job());
  if (rank.segment() != nullptr && rank.IsActive()) inspector_.WatchCallers(rank, SteadyNow());
  if (is_sampled && rank.IsActive()) inspector_.SampleWholeRun(rank, SteadyNow());
  ranks_.push_back(&rank);
  window_is_open_ = true;
}

void Node::Observe(Rank& rank, int32_t number, bool expects_mpi) {
  Admit(rank, number, false);
  inspector_.Observe(rank, expects_mpi, SteadyNow());
}

void Node::Detach(bool is_superseded) {
  for (Rank* rank : ranks_) rank->Detach(is_superseded);
  ReportAll();
}

bool Node::HasRank(int32_t number) const {
  return std::ranges::count(ranks_, number, &Rank::number) > 0;
}

void Node::Report(Rank& rank) {
  Read(rank);
  has_reports_ |= AddSnapshot(rank) > 0;
}

void Node::ReportAll() {
  for (Rank* rank : ranks_) Report(*rank);
}

// An event is sent again only if another rank turns out to have come to it sooner.
void Node::Read(Rank& rank) {
  rank.Read();
  if (const OutsideView* outside = rank.outside();
      outside != nullptr && !outside->mpi_library().empty() && !std::exchange(knows_mpi_, true))
    pending_.mutable_job()->set_mpi_library(ValidUtf8(outside->mpi_library()));
  if (rank.segment() == nullptr) return;
  for (v1::Event& event : rank.segment()->TakeEvents(rank.number(), SteadyNow() - start_)) {
    const auto [known, is_new] = event_times_.try_emplace(event.id(), event.time_ns());
    if (!is_new && known->second <= event.time_ns()) continue;
    known->second = event.time_ns();
    *pending_.add_events() = std::move(event);
  }
}

void Node::Advance(absl::Time now) {
  const bool suspension_has_changed = suspension_.Follow(ranks_, now);
  heartbeat_.set_is_suspended(suspension_.holds());
  if (suspension_has_changed) ReportAll();
  // The last window closes early: a scheduler may kill the agent the moment that its ranks end.
  const bool is_active = std::any_of(ranks_.begin(), ranks_.end(), std::mem_fn(&Rank::IsActive));
  bool heartbeat_is_due = window_is_open_ && (!is_active || now >= end_of_period());
  if (heartbeat_is_due) {
    CloseWindow(now);
    SpendSnapshotBudget();
    window_is_open_ = is_active;
    has_reports_ |= !is_active;
  }
  heartbeat_is_due |= stall_stacks_.Collect(heartbeat_) || suspension_has_changed;
  inspector_.Answer(now, false, pending_);
  do {
    TendTreeLink(now);
    if (std::exchange(heartbeat_is_due, false) || pending_.ByteSizeLong() > 0) SendPending(now);
    for (const v1::Receipt& receipt : uplink_.Advance(now)) {
      for (const v1::Command& command : receipt.commands()) Obey(command);
      for (int64_t period : receipt.counted_periods()) {
        if (tree_link_) tree_link_->reducer().Counted(period);
      }
    }
  } while (pending_.ByteSizeLong() > 0);
}

void Node::SendPending(absl::Time now) {
  *pending_.add_heartbeats() = heartbeat_;
  pending_snapshot_bytes_ = 0;
  const uint64_t ticket = uplink_.Send(std::exchange(pending_, {}), now, has_reports_);
  if (std::exchange(has_reports_, false)) reports_ticket_ = ticket;
}

absl::Time Node::due() const {
  return std::min(
      {uplink_.due(), inspector_.due(), tree_link_ ? tree_link_->due() : absl::InfiniteFuture(),
       window_is_open_ ? std::min(end_of_period(), suspension_.due()) : absl::InfiniteFuture()});
}

// If the agent was held up, the window covers all the periods that it missed.
void Node::CloseWindow(absl::Time now) {
  Window window{next_period_, std::max(next_period_, (now - start_) / period_ - 1), {id_}};
  next_period_ = window.last_period + 1;
  for (Rank* rank : ranks_) {
    Read(*rank);
    rank->AddTo(window, names_);
  }
  LookAround();
  SortIntoRoles();
  stall_stacks_.Follow(ranks_, now, heartbeat_);
  for (Rank* rank : ranks_) {
    if (!tree_link_ && rank->segment() != nullptr)
      tree_link_ = TreeLink::Of(*rank->segment(), period_);
  }
  if (tree_link_ && window.first_period == window.last_period) {
    tree_link_->reducer().Offer(std::move(window), now);
  } else {
    *pending_.add_windows() = window.Encode();
  }
}

void Node::LookAround() {
  heartbeat_.clear_standings();
  heartbeat_.clear_crowds();
  std::map<std::string, v1::Heartbeat::Crowd*> crowds;
  for (Rank* rank : ranks_) {
    if (std::optional<v1::Standing> standing = rank->Look();
        standing && standing->idle_ns() >= report_after_ns_) {
      *heartbeat_.add_standings() = *std::move(standing);
    } else if (rank->IsActive()) {
      v1::Place place = rank->MainPlace();
      v1::Heartbeat::Crowd*& crowd = crowds[place.SerializeAsString()];
      if (crowd == nullptr) *(crowd = heartbeat_.add_crowds())->mutable_place() = std::move(place);
      crowd->add_ranks(rank->number());
    }
  }
}

void Node::SortIntoRoles() {
  std::vector<Role> roles;
  for (const Rank* rank : ranks_) {
    AddToRoles(rank->RoleOf(), roles);
  }
  heartbeat_.clear_roles();
  for (const Role& role : roles) {
    v1::Heartbeat::Role& sent = *heartbeat_.add_roles();
    sent.set_program(role.program);
    sent.mutable_sites()->Add(role.sites.begin(), role.sites.end());
    sent.mutable_ranks()->Add(role.ranks.begin(), role.ranks.end());
  }
}

// Without a collector to say what it has counted, every window would go both ways.
void Node::TendTreeLink(absl::Time now) {
  const auto is_in_mpi = [](const Rank* rank) {
    return rank->IsActive() && rank->IsIn(segment::Phase::kInitialized);
  };
  if (tree_link_)
    tree_link_->Advance(
        now, !uplink_.IsHeard() || !std::all_of(ranks_.begin(), ranks_.end(), is_in_mpi), pending_);
}

void Node::SpendSnapshotBudget() {
  const double share = static_cast<double>(ranks_.size()) / std::max(world_size_, 1);
  snapshot_budget_ = std::min(snapshot_budget_, 0.0) +
                     kSnapshotBytesPerSecond * share * absl::ToDoubleSeconds(period_);
  for (size_t left = ranks_.size(); left > 0 && snapshot_budget_ > 0; --left) {
    snapshot_budget_ -= static_cast<double>(AddSnapshot(*ranks_[next_in_turn_++ % ranks_.size()]));
  }
}

size_t Node::AddSnapshot(Rank& rank) {
  std::optional<v1::Snapshot> snapshot =
      rank.TakeSnapshot(name_, start_, [this](PathKind kind, const std::string& name) {
        const Path path = {0, kind, name};
        Meet(path, "");
        return path.id();
      });
  if (!snapshot) return 0;
  // Until the uplink has packed them, snapshots take several times their size.
  if (pending_snapshot_bytes_ > kMostPendingSnapshotBytes) SendPending(SteadyNow());
  const size_t bytes = (*pending_.add_snapshots() = *std::move(snapshot)).ByteSizeLong();
  pending_snapshot_bytes_ += bytes;
  return bytes;
}

void Node::Obey(const v1::Command& command) {
  if (command.has_inspect()) {
    for (Rank* rank : ranks_) Read(*rank);  // For the sites that they are at.
    inspector_.Begin(command.inspect(), ranks_, SteadyNow());
  }
  if (command.detach()) Detach(false);
  if (!command.take_snapshots()) return;
  inspector_.Answer(SteadyNow(), true, pending_);
  ReportAll();
}

}  // namespace ranktap::agent
