#include "server/ingest/import.h"

#include <google/protobuf/util/message_differencer.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/delivery/journal.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/wire/archive.h"
#include "core/wire/codec.h"
#include "core/wire/observed.h"
#include "server/diagnose/assess.h"
#include "server/ingest/batch.h"
#include "server/ingest/examiner.h"
#include "server/ingest/replay_pause.h"
#include "server/store/steps.h"

namespace ranktap::ingest {
namespace {

using Imported = absl::StatusOr<v1::ImportJobResponse>;

// Before anything is unpacked in earnest or stored, so that a refusal is quick.
absl::Status CheckFraming(int file, const std::string& name) {
  RecordReader records(kArchive, name);
  std::string last;
  int64_t count = 0;
  for (uint64_t bytes = 0;; ++count) {
    ASSIGN_OR_RETURN(std::optional<std::string> record, records.Next(file));
    if (!record) break;
    last = *std::move(record);
    if (UnpackedBytes(last) > kMaxRecordBytes)
      return records.Damage("a record that unpacks to over 64 MiB");
    if ((bytes += UnpackedBytes(last)) > kMaxArchiveBytes)
      return records.Damage("it unpacks to over 8 GiB");
  }
  const std::optional<v1::ArchivePart> end = Unpack(last);
  if (!end || end->parts() == 0) return records.Damage("the archive is cut short");
  if (end->parts() != count) return records.Damage("a record is missing, or is one too many");
  if (lseek(file, 0, SEEK_END) != static_cast<off_t>(records.offset()))
    return records.Damage("something follows the archive's end");
  return absl::OkStatus();
}

bool IsSmall(int64_t number, int bits) { return number >= 0 && number >> bits == 0; }

// As strictly as what agents send, since queries trust the store.
absl::Status CheckPart(v1::ArchivePart& part, DeliveryChecker& sender) {
  v1::Delivery& delivery = *part.mutable_delivery();
  if (part.has_job() != sender.job().empty() || delivery.has_job() || delivery.windows_size() > 0)
    return absl::InvalidArgumentError("a part is out of its place");
  delivery.set_version(kWireVersion);
  if (part.has_job()) *delivery.mutable_job() = part.job();
  RETURN_IF_ERROR(sender.Check(delivery));
  if (part.has_job()) {
    v1::Job& job = *part.mutable_job();
    RETURN_IF_ERROR(sender.CheckPeriods(0, job.periods()));
    store::AdoptHistory(job);
    if (job.steps_kept() < store::kLeastStepsKept || job.steps_kept() > store::kMostStepsKept ||
        job.rolled_periods() < 0 || job.rolled_periods() > job.periods())
      return absl::InvalidArgumentError("job: its history is out of range");
  }
  for (const v1::ArchivePart::Counted& span : part.counted())
    RETURN_IF_ERROR(sender.CheckPeriods(span.first_period(), span.last_period()));
  for (const v1::ArchivePart::Step& step : part.steps()) {
    RETURN_IF_ERROR(sender.CheckWindow(step.window()));
    int64_t index = step.window().last_period();
    for (int level = 0; level < std::min(step.level(), store::kLevels); ++level)
      index /= store::kStepsPerCoarserStep;
    if (step.level() < 0 || step.level() >= store::kLevels || step.index() != index)
      return absl::InvalidArgumentError("steps: a window is out of its place");
  }
  for (const v1::Finding& finding : part.diagnosis().findings()) {
    if (finding.text().empty()) return absl::InvalidArgumentError("findings: one has no text");
    if (!IsSmall(finding.id(), 30) || !IsSmall(finding.begin_ns(), 59) ||
        !IsSmall(finding.end_ns(), 59))
      return absl::InvalidArgumentError("findings: an id or a time is out of range");
  }
  if (!IsSmall(part.diagnosis().last_id(), 30))
    return absl::InvalidArgumentError("findings: an id is out of range");
  for (const auto& [finding, scene] : part.diagnosis().scenes()) {
    for (const v1::Scene::Group& group : scene.groups()) {
      for (int awaited : group.waits_for()) {
        if (awaited < 0 || awaited >= scene.groups_size())
          return absl::InvalidArgumentError("scenes: a group waits for one that is not there");
      }
    }
  }
  return Validate(part.diagnosis().partial_samples());
}

void StorePart(const v1::ArchivePart& part, const v1::Job& whole, store::Tables& tables) {
  const std::string& job = whole.id();
  if (part.has_diagnosis()) tables.PutDiagnosis(job, part.diagnosis());
  for (const v1::Inspection& inspection : part.inspections()) tables.AddInspection(job, inspection);
  for (const v1::Path& path : part.delivery().paths()) tables.AddPath(job, path);
  for (const v1::Snapshot& snapshot : part.delivery().snapshots())
    tables.PutSnapshot(job, snapshot);
  for (const v1::Event& event : part.delivery().events()) tables.PutEvent(job, event);
  for (const v1::Stacks& stacks : part.delivery().stacks()) tables.PutStacks(job, stacks);
  for (const v1::ArchivePart::Step& step : part.steps())
    store::PutPiece(tables, whole, {step.level(), step.index()}, step.window());
  for (const v1::ArchivePart::Counted& span : part.counted()) {
    if (!tables.IsCounted(job, span.node(), span.first_period(), span.last_period()))
      tables.MarkCounted(job, span.node(), span.first_period(), span.last_period());
  }
}

bool Supersedes(const v1::Job& copy, v1::Job kept) {
  diagnose::NoticeSilence(absl::Now(), kept);
  if (!kept.damage().empty()) return true;
  const bool has_ended = EndedQuietly(copy) || copy.state() == v1::Job::ABORTED;
  return (has_ended || kept.state() != v1::Job::RUNNING) &&
         std::pair(copy.periods(), FromProto(copy.update_time())) >
             std::pair(kept.periods(), FromProto(kept.update_time()));
}

Imported ImportArchive(store::Tables& tables, int file, const std::string& name) {
  v1::ImportJobResponse response;
  v1::Job& job = *response.mutable_job();
  DeliveryChecker sender;
  for (RecordReader records(kArchive, name);;) {
    ASSIGN_OR_RETURN(const std::optional<std::string> record, records.Next(file));
    if (!record) break;
    std::optional<v1::ArchivePart> part = Unpack(*record);
    if (!part) return records.Damage("a damaged record");
    if (const absl::Status status = CheckPart(*part, sender); !status.ok())
      return records.Damage(status.message());
    if (part->has_job()) {
      if (tables.IsTaken(sender.job())) return SomeoneElses(sender.job());
      if (!tables.scope().owner.empty()) part->mutable_job()->set_user(tables.scope().owner);
      const std::optional<v1::Job> kept = tables.GetJob(sender.job());
      job = kept.value_or(v1::Job());
      if (kept && !Supersedes(part->job(), *kept)) return response;
      part->mutable_job()->mutable_labels()->insert(job.labels().begin(), job.labels().end());
      diagnose::NoticeCopy(job = part->job());
      job.clear_damage();
      if (kept) job.set_user(kept->user());
      tables.DeleteJob(job.id());
      tables.PutJob(job);
    }
    StorePart(*part, job, tables);
  }
  response.set_has_changed(true);
  return response;
}

Imported ImportJournal(store::Tables& tables, int file, const std::string& name) {
  Batch batch(tables);
  DeliveryChecker sender;
  const auto finish = [&] {
    batch.Finish();
    ExamineAtOnce(tables, sender.job());
  };
  ReplayPause pause;
  std::optional<v1::Job> before;
  for (RecordReader records(kJournal, name);;) {
    ASSIGN_OR_RETURN(std::optional<v1::Delivery> delivery, NextDelivery(records, file));
    if (!delivery) break;
    const bool is_first = sender.job().empty();
    if (const absl::Status status = sender.Check(*delivery); !status.ok())
      return records.Damage(status.message());
    if (is_first) before = tables.GetJob(sender.job());
    const absl::Time heard_at = std::min(FromProto(delivery->send_time()), absl::Now());
    Arrival arrival{sender.job(), *std::move(delivery), heard_at, tables.scope().owner,
                    sender.ranks()};
    if (is_first && tables.IsTaken(sender.job())) return SomeoneElses(sender.job());
    if (pause.IsDueBefore(arrival.delivery)) finish();
    RETURN_IF_ERROR(batch.Add(arrival));
  }
  finish();
  v1::ImportJobResponse response;
  if (const std::optional<v1::Job> after = tables.GetJob(sender.job())) {
    *response.mutable_job() = *after;
    response.set_has_changed(!before ||
                             !google::protobuf::util::MessageDifferencer::Equals(*before, *after));
  }
  return response;
}

}  // namespace

Imported Import(store::Store& store, int file, const std::string& name) {
  char start[12] = {};
  const absl::string_view magic(start, std::max<ssize_t>(pread(file, start, sizeof start, 0), 0));
  const bool is_journal = magic == kJournal.magic;
  if (!is_journal) RETURN_IF_ERROR(CheckFraming(file, name));
  ASSIGN_OR_RETURN(v1::ImportJobResponse response, store.Transact([&](store::Tables& tables) {
    return (is_journal ? ImportJournal : ImportArchive)(tables, file, name);
  }));
  if (response.has_job()) diagnose::NoticeSilence(absl::Now(), *response.mutable_job());
  return response;
}

}  // namespace ranktap::ingest
