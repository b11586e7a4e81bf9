#include "server/ingest/journal_follower.h"

#include <sys/stat.h>

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/log.h"
#include "core/os/status.h"

namespace ranktap::ingest {
namespace {

constexpr absl::Duration kRemoveAfter = absl::Minutes(1);
constexpr size_t kBytesPerCommit = 4 << 20;

absl::Time ModifiedAt(const fs::path& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return absl::TimeFromTimespec(status.st_mtim);
}

}  // namespace

bool JournalFollower::CatchUp() {
  const absl::MutexLock lock(&mutex_);
  std::map<fs::path, Journal> known = std::exchange(journals_, {});
  bool any = false;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path path = entry->path();
    if (path.extension() != kJournalExtension ||
        !path.filename().native().starts_with(options_.prefix))
      continue;
    Journal journal =
        known.try_emplace(path, Journal{JournalReader(path), {}, SteadyNow()}).first->second;
    const absl::StatusOr<int> read = Follow(path, journal);
    any |= read.value_or(0) > 0;
    if (Judge(path, journal, read.status())) journals_.emplace(path, std::move(journal));
  }
  return any;
}

bool JournalFollower::Judge(const fs::path& path, Journal& journal,
                            const absl::Status& outcome) const {
  const auto set_aside = [&](const char* ending) {
    if (options_.owns_them) rename(path.c_str(), absl::StrCat(path.string(), ending).c_str());
    return false;
  };
  if (outcome.ok()) {
    if (!options_.owns_them || SteadyNow() - journal.grew_at <= kRemoveAfter) return true;
    unlink(path.c_str());
    return false;
  }
  if (options_.owns_them && !absl::IsNotFound(outcome)) Log("cannot take in a journal", outcome);
  if (absl::IsInvalidArgument(outcome)) return set_aside(".refused");
  // If the file is not at fault, it is read again from its start.
  if (!absl::IsDataLoss(outcome) || !absl::StrContains(outcome.message(), path.string()))
    return false;
  journal.damaged_at = journal.damaged_at.value_or(SteadyNow());
  return SteadyNow() - *journal.damaged_at < options_.patience_with_damage || set_aside(".damaged");
}

void JournalFollower::Forget(const std::string& job) {
  const absl::MutexLock lock(&mutex_);
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    const auto first = JournalReader(entry->path()).Next();
    if (first.ok() && *first && (*first)->job().id() == job) unlink(entry->path().c_str());
  }
}

absl::StatusOr<int> JournalFollower::Follow(const fs::path& path, Journal& journal) {
  // Seeing a journal grow says more than another host's clock does.
  const absl::Time heard_at =
      std::exchange(journal.is_new, false) ? std::min(absl::Now(), ModifiedAt(path)) : absl::Now();
  for (int count = 0;;) {
    std::vector<Arrival> arrivals;
    const absl::Status status = ReadSome(path, journal, heard_at, arrivals);
    if (arrivals.empty()) return status.ok() ? absl::StatusOr<int>(count) : status;
    count += static_cast<int>(arrivals.size());
    journal.grew_at = SteadyNow();
    journal.damaged_at.reset();
    RETURN_IF_ERROR(Commit(std::move(arrivals), journal.pause));
    RETURN_IF_ERROR(status);
  }
}

absl::Status JournalFollower::Commit(std::vector<Arrival> arrivals, ReplayPause& pause) {
  std::vector<Arrival> together;
  for (Arrival& arrival : arrivals) {
    if (pause.IsDueBefore(arrival.delivery)) {
      RETURN_IF_ERROR(committer_.Commit(std::exchange(together, {})));
      committer_.examiner().CatchUp();
    }
    together.push_back(std::move(arrival));
  }
  return committer_.Commit(std::move(together));
}

absl::Status JournalFollower::ReadSome(const fs::path& path, Journal& journal, absl::Time heard_at,
                                       std::vector<Arrival>& arrivals) {
  for (size_t bytes = 0; bytes < kBytesPerCommit;) {
    ASSIGN_OR_RETURN(std::optional<v1::Delivery> next, journal.reader.Next());
    if (!next) break;
    if (const absl::Status status = journal.sender.Check(*next); !status.ok())
      return absl::Status(status.code(), absl::StrCat(path.string(), ": ", status.message()));
    bytes += next->ByteSizeLong();
    arrivals.push_back(
        {journal.sender.job(), *std::move(next), heard_at, "", journal.sender.ranks()});
  }
  return absl::OkStatus();
}

}  // namespace ranktap::ingest
