#include "core/delivery/spill.h"

#include <unistd.h>

#include "absl/time/clock.h"
#include "core/delivery/journal.h"
#include "core/os/clock.h"
#include "core/os/status.h"

namespace ranktap {

absl::Status Spill::CatchUp(const Outbox& outbox) {
  if (journal_.bytes < replace_at_bytes_ && journal_.Append(outbox).ok()) return absl::OkStatus();
  replace_at_bytes_ = 0;  // A failed append may have left half a record.

  RETURN_IF_ERROR(MakePrivateFolder(folder_));
  Journal fresh{folder_ / (prefix_ + RandomHex(8) + kJournalExtension)};
  absl::Status status = CreateJournal(fresh.path);
  if (status.ok()) status = fresh.Append(outbox);
  // Until the fresh one is on disk, the old one is all that would outlast this host.
  if (status.ok() && !journal_.path.empty()) status = Sync(fresh.path);
  if (status.ok() && !journal_.path.empty()) status = Sync(folder_);
  if (status.ok()) {
    std::swap(journal_, fresh);
    replace_at_bytes_ = 2 * journal_.bytes + (8 << 20);
  }
  unlink(fresh.path.c_str());  // The old one, or the one that failed.
  return status;
}

void Spill::Discard() {
  if (!journal_.path.empty()) unlink(journal_.path.c_str());
  journal_ = {};
  replace_at_bytes_ = 0;
}

absl::Status Spill::Journal::Append(const Outbox& outbox) {
  while (sequence < outbox.newest()) {
    v1::Delivery delivery = outbox.After(sequence);
    *delivery.mutable_send_time() = ToProto(absl::Now());
    ASSIGN_OR_RETURN(bytes, AppendToJournal(path, delivery));
    sequence = delivery.sequence();
  }
  return absl::OkStatus();
}

}  // namespace ranktap
