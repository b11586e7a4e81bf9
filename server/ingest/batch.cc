#include "server/ingest/batch.h"

#include <algorithm>

#include "core/clock.h"
#include "server/diagnose/examine.h"
#include "server/store/steps.h"

namespace ranktap::ingest {
namespace {

// Clears the fields that only a collector may set.
v1::Job DescriptionIn(v1::Job job) {
  for (int i = 0; i < v1::Job::descriptor()->field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = v1::Job::descriptor()->field(i);
    if (field->number() >= v1::Job::kStateFieldNumber)
      v1::Job::GetReflection()->ClearField(&job, field);
  }
  return job;
}

}  // namespace

void Batch::Add(Arrival& arrival) {
  v1::Delivery& delivery = arrival.delivery;
  Changes& changes = ChangesOf(arrival);
  if (delivery.heartbeats_size() > 0 && arrival.heard_at > FromProto(changes.job.update_time())) {
    *changes.job.mutable_update_time() = ToProto(arrival.heard_at);
  }
  for (const v1::Heartbeat& heartbeat : delivery.heartbeats())
    tables_.PutHeartbeat(arrival.job, {heartbeat, arrival.heard_at});
  for (const v1::Path& path : delivery.paths()) tables_.AddPath(arrival.job, path);
  for (const v1::Event& event : delivery.events()) tables_.PutEvent(arrival.job, event);
  for (const v1::Snapshot& snapshot : delivery.snapshots()) {
    changes.needs_assessing |= tables_.PutSnapshot(arrival.job, snapshot);
  }
  for (const v1::Stacks& stacks : delivery.stacks()) {
    tables_.PutStacks(arrival.job, stacks);
    changes.needs_assessing |= changes.job.state() == v1::Job::FINISHED;
  }
  google::protobuf::RepeatedPtrField<v1::Window> counted;
  for (v1::Window& window : *delivery.mutable_windows()) {
    if (Count(window, changes)) counted.Add(std::move(window));
  }
  delivery.mutable_windows()->Swap(&counted);
}

Batch::Commands Batch::Finish() {
  Commands commands;
  for (auto& [id, changes] : jobs_) {
    StoreWindows(changes.job, std::move(changes.windows));
    for (v1::Command& command :
         diagnose::Examine(tables_, changes.needs_assessing, changes.samples, changes.job))
      commands.emplace_back(id, std::move(command));
    tables_.PutJob(changes.job);
  }
  return commands;
}

Batch::Changes& Batch::ChangesOf(const Arrival& arrival) {
  const auto [entry, is_first] = jobs_.try_emplace(arrival.job);
  Changes& changes = entry->second;
  if (is_first) changes.job = tables_.GetJob(arrival.job).value_or(v1::Job());
  if (arrival.delivery.has_job()) {
    // Each node describes the job. The first to give a field decides it.
    v1::Job job = DescriptionIn(arrival.delivery.job());
    if (changes.job.has_start_time()) job.clear_start_time();
    if (changes.job.scheduler().has_limit_time()) job.clear_scheduler();
    job.MergeFrom(changes.job);
    changes.job = std::move(job);
    changes.needs_assessing = true;
  }
  return changes;
}

// A window can be neither split nor taken back, so it counts whole or not at all.
bool Batch::Count(const v1::Window& window, Changes& changes) {
  v1::Job& job = changes.job;
  const int64_t first = window.first_period();
  const int64_t last = window.last_period();
  for (uint64_t node : window.nodes()) {
    if (tables_.IsCounted(job.id(), node, first, last)) return false;
  }
  for (uint64_t node : window.nodes()) tables_.MarkCounted(job.id(), node, first, last);
  Window decoded = Window::Decode(window);
  changes.samples.Merge(std::exchange(decoded.samples, {}));
  changes.windows[last].Merge(decoded);
  job.set_periods(std::max(job.periods(), last + 1));
  const int64_t count = window.nodes_size() * (last - first + 1);
  if (window.by_tree()) {
    job.set_windows_by_tree(job.windows_by_tree() + count);
  } else {
    job.set_windows_straight(job.windows_straight() + count);
  }
  return true;
}

void Batch::StoreWindows(const v1::Job& job, std::map<int64_t, Window> windows) {
  for (int level = 0; level < store::kLevels; ++level) {
    std::map<int64_t, Window> coarser;
    for (auto& [step, window] : windows) {
      coarser[step / store::kStepsPerCoarserStep].Merge(window);
      window.Merge(store::GetStep(tables_, job.id(), level, step, store::Detail::ByRank()));
      store::PutStep(tables_, job, level, step, std::move(window));
    }
    windows = std::move(coarser);
  }
}

}  // namespace ranktap::ingest
