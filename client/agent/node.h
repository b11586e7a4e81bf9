// One job's ranks on this node: reads them each period, merges them and sends the result. The Agent
// keeps one Node for each job.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/agent/gpu/gpu_watch.h"
#include "client/agent/rank.h"
#include "client/agent/sources/node_watch.h"
#include "client/agent/stall_stacks.h"
#include "client/agent/suspension.h"
#include "client/agent/tree_link.h"
#include "core/delivery/uplink.h"

namespace ranktap::agent {

// Times are SteadyNow()'s.
class Node {
 public:
  // Period 0 started `age` before `now`.
  Node(v1::Job job, Uplink::Options options, absl::Time now, absl::Duration age = {});

  // `rank` must outlive the node.
  void Admit(Rank& rank, int32_t number, bool is_sampled);

  // The same for a rank that has no segment. See LookTaker.
  void Observe(Rank& rank, int32_t number, bool expects_mpi);
  // Stops observing those.
  void Detach(bool is_superseded);

  // Sends the rank's snapshot with the next Advance(), budget or not.
  void Report(Rank& rank);
  // The same for all its ranks.
  void ReportAll();
  // What has been learnt of the job since.
  void Amend(const v1::Job& job) { pending_.mutable_job()->MergeFrom(job); }

  // Does what is due.
  void Advance(absl::Time now);
  absl::Time due() const;

  // Whether all that was reported before the last Advance() would outlive the agent.
  bool IsSaved() const { return uplink_.IsSettled(reports_ticket_); }
  bool IsSettled() const { return uplink_.IsSettled(); }
  bool has_all_ranks() const { return std::ssize(ranks_) >= world_size_; }
  bool HasRank(int32_t number) const;

 private:
  absl::Time end_of_period() const { return start_ + (next_period_ + 1) * period_; }
  void Meet(const Path& path, std::string_view module);
  void Read(Rank& rank);
  void CloseWindow(absl::Time now);
  void LookAround();
  void SortIntoRoles();
  void TendTreeLink(absl::Time now);
  void SpendSnapshotBudget();
  // Returns the snapshot's size.
  size_t AddSnapshot(Rank& rank);
  void SendPending(absl::Time now);
  void Obey(const v1::Command& command);

  const uint64_t id_;
  const std::string name_;
  const absl::Time start_;
  const absl::Duration period_;
  const int32_t world_size_;
  Sites sites_;
  Inspector inspector_;
  NodeWatch node_watch_;
  gpu::GpuWatch gpu_watch_;
  StallStacks stall_stacks_;
  Suspension suspension_;
  Uplink uplink_;
  std::optional<TreeLink> tree_link_;

  std::vector<Rank*> ranks_;
  segment::RecordRoutes routes_;
  HistoryNames names_;
  absl::flat_hash_map<uint64_t, int64_t> event_times_;  // By id.

  bool knows_mpi_;
  int64_t report_after_ns_ = 0;
  v1::Heartbeat heartbeat_;  // It goes with every delivery.
  v1::Delivery pending_;
  size_t pending_snapshot_bytes_ = 0;
  bool has_reports_ = false;
  uint64_t reports_ticket_ = 0;

  int64_t next_period_ = 0;
  bool window_is_open_ = false;
  double snapshot_budget_ = 0;  // In bytes; negative after a large one.
  size_t next_in_turn_ = 0;
};

}  // namespace ranktap::agent
