#include "server/ingest/import.h"

#include <google/protobuf/util/message_differencer.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/delivery/journal.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/os/system.h"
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

// An archive's parts or a journal's deliveries, checked.
class Reader {
 public:
  Reader(int file, const std::string& name, bool is_journal)
      : file_(file), is_journal_(is_journal), records_(is_journal ? kJournal : kArchive, name) {}

  // A journal's comes in `delivery`. Nothing at the end.
  absl::StatusOr<std::optional<v1::ArchivePart>> Next() {
    std::optional<v1::ArchivePart> part;
    if (is_journal_) {
      ASSIGN_OR_RETURN(std::optional<v1::Delivery> delivery, NextDelivery(records_, file_));
      if (!delivery) return part;
      *part.emplace().mutable_delivery() = *std::move(delivery);
    } else {
      ASSIGN_OR_RETURN(const std::optional<std::string> record, records_.Next(file_));
      if (!record) return part;
      if (part = Unpack(*record); !part) return records_.Damage("a damaged record");
    }
    const absl::Status status =
        is_journal_ ? sender_.Check(part->delivery()) : CheckPart(*part, sender_);
    if (!status.ok()) return records_.Damage(status.message());
    return part;
  }

  const DeliveryChecker& sender() const { return sender_; }

 private:
  int file_;
  bool is_journal_;
  RecordReader records_;
  DeliveryChecker sender_;
};

// A large one takes many transactions, and its job is marked meanwhile.
class ArchiveImport {
 public:
  explicit ArchiveImport(Reader reader) : reader_(std::move(reader)) {}

  // See Store::InPieces().
  absl::StatusOr<bool> Continue(store::Tables& tables, absl::FunctionRef<bool()> has_time) {
    const v1::Job& job = *response_.mutable_job();  // Begin() fills it in.
    if (!response_.has_changed()) {
      RETURN_IF_ERROR(Begin(tables));
      if (!response_.has_changed()) return true;
    } else if (tables.GetJob(job.id()).value_or(v1::Job()).work_id() != work_id_) {
      return absl::AbortedError(
          absl::StrCat("job ", job.id(), " was removed or imported again meanwhile"));
    }
    do {
      if (!is_cleared_ && tables.DeleteSomeOf(job.id())) continue;
      if (!std::exchange(is_cleared_, true)) tables.DeleteJob(job.id());
      StorePart(*next_, job, tables);
      ASSIGN_OR_RETURN(next_, reader_.Next());
    } while (next_ && has_time());
    v1::Job stored = job;
    if (next_) store::MarkBeingImported(stored, work_id_);
    tables.PutJob(stored);
    return !next_;
  }

  const v1::ImportJobResponse& response() const { return response_; }
  bool IsOurs(const v1::Job& job) const { return job.work_id() == work_id_; }

 private:
  absl::Status Begin(store::Tables& tables) {
    ASSIGN_OR_RETURN(next_, reader_.Next());
    v1::Job copy = next_->job();
    if (tables.IsTaken(copy.id())) return SomeoneElses(copy.id());
    if (!tables.scope().owner.empty()) copy.set_user(tables.scope().owner);
    const std::optional<v1::Job> kept = tables.GetJob(copy.id());
    v1::Job& job = *response_.mutable_job() = kept.value_or(v1::Job());
    if (kept && !Supersedes(copy, *kept)) return absl::OkStatus();
    copy.mutable_labels()->insert(job.labels().begin(), job.labels().end());
    diagnose::NoticeCopy(job = copy);
    job.clear_damage();
    job.clear_work_id();
    if (kept) job.set_user(kept->user());
    response_.set_has_changed(true);
    return absl::OkStatus();
  }

  Reader reader_;
  const std::string work_id_ = RandomHex(8);
  std::optional<v1::ArchivePart> next_;
  bool is_cleared_ = false;  // Of an earlier copy.
  v1::ImportJobResponse response_;
};

Imported ImportArchive(store::Store& store, const std::string& id, Reader reader) {
  ArchiveImport import(std::move(reader));
  absl::Status status =
      store.InPieces(id, [&](store::Tables& tables, absl::FunctionRef<bool()> has_time) {
        return import.Continue(tables, has_time);
      });
  if (status.ok()) return import.response();
  store.RemoveJobIf(id, [&](const v1::Job& job) { return import.IsOurs(job); }).IgnoreError();
  return status;
}

// What has been stored before changes nothing, so this may stop anywhere.
Imported ImportJournal(store::Store& store, const std::string& id, Reader reader) {
  v1::ImportJobResponse response;
  ReplayPause pause;
  std::optional<v1::Job> before;
  RETURN_IF_ERROR(store.InPieces(
      id, [&](store::Tables& tables, absl::FunctionRef<bool()> has_time) -> absl::StatusOr<bool> {
        if (tables.IsTaken(id)) return SomeoneElses(id);
        if (!before) before = tables.GetJob(id).value_or(v1::Job());
        Batch batch(tables);
        const auto examine = [&] {
          batch.Finish();
          ExamineAtOnce(tables, id);
        };
        for (;;) {
          ASSIGN_OR_RETURN(std::optional<v1::ArchivePart> part, reader.Next());
          if (!part) break;
          const absl::Time heard_at =
              std::min(FromProto(part->delivery().send_time()), absl::Now());
          Arrival arrival{id, std::move(*part->mutable_delivery()), heard_at, tables.scope().owner,
                          reader.sender().ranks()};
          if (pause.IsDueBefore(arrival.delivery)) examine();
          RETURN_IF_ERROR(batch.Add(arrival));
          if (has_time()) continue;
          batch.Finish();
          return false;
        }
        examine();
        *response.mutable_job() = tables.GetJob(id).value_or(v1::Job());
        return true;
      }));
  response.set_has_changed(
      !google::protobuf::util::MessageDifferencer::Equals(*before, response.job()));
  return response;
}

}  // namespace

Imported Import(store::Store& store, int file, const std::string& name) {
  char start[12] = {};
  const absl::string_view magic(start, std::max<ssize_t>(pread(file, start, sizeof start, 0), 0));
  const bool is_journal = magic == kJournal.magic;
  if (!is_journal) RETURN_IF_ERROR(CheckFraming(file, name));
  // All of it is checked first, so that a refusal changes nothing.
  Reader checker(file, name, is_journal);
  for (bool has_more = true; has_more;) {
    ASSIGN_OR_RETURN(const std::optional<v1::ArchivePart> part, checker.Next());
    has_more = part.has_value();
  }
  const std::string& id = checker.sender().job();
  if (id.empty()) return v1::ImportJobResponse();
  ASSIGN_OR_RETURN(v1::ImportJobResponse response, (is_journal ? ImportJournal : ImportArchive)(
                                                       store, id, Reader(file, name, is_journal)));
  diagnose::NoticeSilence(absl::Now(), *response.mutable_job());
  return response;
}

}  // namespace ranktap::ingest
