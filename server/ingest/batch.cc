#include "server/ingest/batch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/model/job_end.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "server/diagnose/assess.h"
#include "server/diagnose/waiting.h"

namespace ranktap::ingest {
namespace {

// Each node describes the job. The first to give a field decides it.
void Describe(const Arrival& arrival, v1::Job& known) {
  v1::Job job = arrival.delivery.job();
  for (int i = 0; i < v1::Job::descriptor()->field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = v1::Job::descriptor()->field(i);
    if (field->number() >= v1::Job::kStateFieldNumber)  // Only a collector sets these.
      v1::Job::GetReflection()->ClearField(&job, field);
  }
  const auto& labels = arrival.delivery.job().labels();
  if (const auto status = labels.find(kExitStatusLabel); status != labels.end())
    job.mutable_labels()->insert({status->first, ValidUtf8(status->second.substr(0, 3))});
  // `ranktap run` tells of the end as it unfolds, so here the latest word decides.
  if (job.has_command_end()) known.mutable_command_end()->MergeFrom(job.command_end());
  if (!arrival.owner.empty()) job.set_user(arrival.owner);
  if (known.id().empty()) {
    diagnose::Assess({}, job);
    *job.mutable_update_time() = ToProto(arrival.heard_at);
    job.set_steps_kept(store::StepsToKeep(job.ranks()));
  }
  if (known.has_start_time()) job.clear_start_time();
  if (known.scheduler().has_limit_time()) job.clear_scheduler();
  job.MergeFrom(known);
  known = std::move(job);
}

}  // namespace

absl::Status Batch::Add(Arrival& arrival) {
  v1::Delivery& delivery = arrival.delivery;
  const auto [entry, is_first] = jobs_.try_emplace(arrival.job);
  Changes& changes = entry->second;
  if (is_first) changes.job = tables_.GetJob(arrival.job).value_or(v1::Job());
  if (absl::Status status = Check(arrival, changes.job); !status.ok()) {
    if (is_first) jobs_.erase(entry);
    return status;
  }
  if (delivery.has_job()) {
    Describe(arrival, changes.job);
    changes.has_news = true;
    changes.has_ending |= delivery.job().has_command_end();
  }
  if (delivery.heartbeats_size() > 0 && arrival.heard_at > FromProto(changes.job.update_time())) {
    if (arrival.heard_at - FromProto(changes.job.update_time()) >
        diagnose::SilenceThatIsAGap(changes.job))
      *changes.job.mutable_heard_since() = ToProto(arrival.heard_at);
    *changes.job.mutable_update_time() = ToProto(arrival.heard_at);
  }
  for (const v1::Heartbeat& heartbeat : delivery.heartbeats())
    tables_.PutHeartbeat(arrival.job, {heartbeat, arrival.heard_at});
  changes.paths.Apply(tables_, changes.job, delivery);
  for (const v1::Event& event : delivery.events()) tables_.PutEvent(arrival.job, event);
  for (const v1::Snapshot& snapshot : delivery.snapshots()) {
    changes.has_news |= tables_.PutSnapshot(arrival.job, snapshot);
    changes.has_ending |= snapshot.rank().state() != v1::Rank::RUNNING;
  }
  for (const v1::Stacks& stacks : delivery.stacks()) tables_.PutStacks(arrival.job, stacks);
  google::protobuf::RepeatedPtrField<v1::Window> counted;
  for (v1::Window& window : *delivery.mutable_windows()) {
    if (Count(window, changes)) counted.Add(std::move(window));
  }
  delivery.mutable_windows()->Swap(&counted);
  return absl::OkStatus();
}

std::vector<Batch::ChangedJob> Batch::Finish() {
  std::vector<ChangedJob> marked;
  for (auto& [id, changes] : std::exchange(jobs_, {})) {
    v1::Job& job = changes.job;
    StoreWindows(changes);
    if (changes.has_news && job.state() == v1::Job::MOVED) job.set_state(v1::Job::RUNNING);
    if (job.state() != v1::Job::MOVED) {
      tables_.MarkUnexamined(id);
      marked.push_back({id, job.ranks(), changes.has_ending});
    }
    tables_.PutJob(job);
  }
  return marked;
}

void Batch::StoreWindows(Changes& changes) {
  store::AddToHistory(tables_, changes.job, changes.slices);
  if (changes.samples.rows().empty()) return;
  v1::Diagnosis diagnosis = tables_.GetDiagnosis(changes.job.id());
  diagnose::AddSamples(changes.samples, diagnosis);
  tables_.PutDiagnosis(changes.job.id(), diagnosis);
}

absl::Status Batch::Check(const Arrival& arrival, const v1::Job& job) {
  const v1::Delivery& delivery = arrival.delivery;
  // Its sender then starts again, and says everything.
  if (job.id().empty() && !delivery.has_job())
    return absl::AbortedError(absl::StrCat("job ", arrival.job, " was removed meanwhile"));
  if (!job.id().empty() && !arrival.owner.empty() && job.user() != arrival.owner)
    return SomeoneElses(arrival.job);
  if (!job.id().empty() && std::max(arrival.ranks, delivery.job().ranks()) > job.ranks())
    return absl::InvalidArgumentError(
        absl::StrCat("job.ranks: job ", job.id(), " began with ", job.ranks()));
  if (!job.work_id().empty()) return absl::AbortedError(job.damage());
  return job.damage().empty() ? absl::OkStatus() : absl::FailedPreconditionError(job.damage());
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
  MergeInto(changes.samples, window.samples());
  changes.slices[last].Add(window);
  job.set_periods(std::max(job.periods(), last + 1));
  const int64_t count = window.nodes_size() * (last - first + 1);
  if (window.by_tree()) {
    job.set_windows_by_tree(job.windows_by_tree() + count);
  } else {
    job.set_windows_straight(job.windows_straight() + count);
  }
  return true;
}

}  // namespace ranktap::ingest
