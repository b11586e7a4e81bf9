#include "server/store/store.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "server/store/steps.h"

namespace ranktap::store {
namespace {

constexpr int64_t kApplicationId = 0x72746170;  // "rtap"

int64_t Number(Database& database, const char* sql) {
  auto rows = database.Query(sql);
  return rows.Next() ? rows.Integer(0) : 0;
}

absl::Status Prepare(Database& database, const std::string& path) {
  // A write-ahead log needs shared memory, which network file systems lack, unless the lock is
  // exclusive before the first read.
  database.Script("PRAGMA locking_mode = EXCLUSIVE");
  const bool is_new = Number(database, "SELECT count(*) FROM sqlite_master") == 0;
  const int64_t application = Number(database, "PRAGMA application_id");
  const int64_t version = Number(database, "PRAGMA user_version");
  RETURN_IF_ERROR(database.TakeStatus());
  if (!is_new && application != kApplicationId)
    return absl::DataLossError(path + ": not a ranktap store");
  const std::span<const char* const> migrations = Tables::Migrations();
  if (version < 0 || version > std::ssize(migrations)) {
    return absl::FailedPreconditionError(absl::StrCat(path, " is a store of version ", version,
                                                      "; use the newer ranktap that wrote it"));
  }
  if (is_new) database.Script("PRAGMA auto_vacuum = INCREMENTAL");
  if (const size_t done = is_new ? 0 : version; done < migrations.size()) {
    database.Script(absl::StrCat("BEGIN;", absl::StrJoin(migrations.subspan(done), "")).c_str());
    if (Tables tables(database); done < 3) SplitSteps(tables);
    RETURN_IF_ERROR(database.TakeStatus());
    database.Script(absl::StrCat("PRAGMA application_id = ", kApplicationId,
                                 "; PRAGMA user_version = ", migrations.size(), "; COMMIT")
                        .c_str());
    RETURN_IF_ERROR(database.TakeStatus());
  }
  database.Script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY");
  return database.TakeStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& path) {
  std::unique_ptr<Store> store(new Store(path));
  const absl::MutexLock lock(&store->mutex_);
  const absl::Status status = Prepare(*store->database_, path);
  if (absl::IsDataLoss(status))
    return absl::DataLossError(absl::StrCat(status.message(), "; move it away to start afresh"));
  RETURN_IF_ERROR(status);
  return store;
}

absl::Status Store::Transact(absl::FunctionRef<absl::Status(Tables&)> work) {
  const absl::MutexLock lock(&mutex_);
  if (!database_) return absl::UnavailableError("the collector is stopping");
  Tables tables(*database_);
  database_->Execute("BEGIN");
  const absl::Status outcome = work(tables);
  if (outcome.ok()) database_->Execute("COMMIT");
  // The database's failure comes first, since it may be why the work found nothing.
  absl::Status status = database_->TakeStatus();
  status.Update(outcome);
  if (!status.ok()) {
    database_->Script("ROLLBACK");
    database_->TakeStatus().IgnoreError();  // Some failures have rolled back already.
  }
  return status;
}

void Store::Close() {
  const absl::MutexLock lock(&mutex_);
  database_.reset();
}

}  // namespace ranktap::store
