#include "server/store/store.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "core/status.h"
#include "server/store/schema.h"
#include "server/store/steps.h"

namespace ranktap::store {
namespace {

bool IsPostgres(const std::string& where) {
  return where.starts_with("postgresql://") || where.starts_with("postgres://");
}

// Sets `damage` if the database itself is found damaged, whatever the work says of its input.
absl::Status InTransaction(Database& database, bool writes, absl::FunctionRef<absl::Status()> work,
                           absl::Status& damage) {
  database.Begin(writes);
  const absl::Status outcome = database.ok() ? work() : absl::OkStatus();
  if (outcome.ok()) database.Execute("COMMIT");
  // The database's failure comes first, since it may be why the work found nothing.
  absl::Status status = database.TakeStatus();
  if (absl::IsDataLoss(status)) damage = status;
  status.Update(outcome);
  if (!status.ok()) {
    database.Script("ROLLBACK");
    database.TakeStatus().IgnoreError();  // Some failures have rolled back already.
  }
  return status;
}

absl::Status Upgrade(Database& database) {
  const int64_t version = database.CheckVersion();
  const std::span<const char* const> migrations = Migrations();
  if (!database.ok() || version == std::ssize(migrations)) return absl::OkStatus();
  if (version < 0 || version > std::ssize(migrations)) {
    return absl::FailedPreconditionError(absl::StrCat(database.name(), " is a store of version ",
                                                      version,
                                                      "; use the newer ranktap that wrote it"));
  }
  for (const char* script : migrations.subspan(version)) database.Script(script);
  if (Tables tables(database); version < 3) SplitSteps(tables);
  database.SetVersion(std::ssize(migrations));
  return absl::OkStatus();
}

}  // namespace

// One connection writes, and others read beside it. A store in memory has only the one.
class Store::Pool {
 public:
  explicit Pool(std::string where) : where_(std::move(where)), writer_(Connect()) {}

  bool is_shared() const { return IsPostgres(where_); }

  absl::Status Use(bool writes, absl::FunctionRef<absl::Status(Database&)> work) {
    if (!writes && where_ != ":memory:") return UseReader(work);
    const absl::MutexLock lock(&writing_);
    if (writer_ == nullptr) return absl::UnavailableError("the collector is stopping");
    if (const absl::MutexLock other(&reading_); writes) RETURN_IF_ERROR(damage_);
    return work(*writer_);
  }

  // Nothing is written from then on.
  void NoteDamage(const absl::Status& damage) {
    const absl::MutexLock lock(&reading_);
    damage_.Update(damage);
  }

  void Close() {
    const absl::MutexLock lock(&writing_);
    {
      const absl::MutexLock idle(&reading_);
      idle_.clear();
    }
    writer_.reset();  // Last, so that it folds the log in.
  }

 private:
  static constexpr int kMostReaders = 8;

  std::unique_ptr<Database> Connect() const {
    return is_shared() ? OpenPostgres(where_) : OpenSqlite(where_);
  }

  absl::Status UseReader(absl::FunctionRef<absl::Status(Database&)> work) {
    std::unique_ptr<Database> reader;
    {
      const auto has_room = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(reading_) {
        return busy_ < kMostReaders;
      };
      const absl::MutexLock lock(&reading_, absl::Condition(&has_room));
      ++busy_;
      if (!idle_.empty()) {
        reader = std::move(idle_.back());
        idle_.pop_back();
      }
    }
    if (reader == nullptr) reader = Connect();
    absl::Status status = work(*reader);
    const absl::MutexLock lock(&reading_);
    --busy_;
    if (!absl::IsUnavailable(status)) idle_.push_back(std::move(reader));
    return status;
  }

  const std::string where_;
  absl::Mutex writing_;
  std::unique_ptr<Database> writer_ ABSL_GUARDED_BY(writing_);
  absl::Mutex reading_;
  absl::Status damage_ ABSL_GUARDED_BY(reading_);
  std::vector<std::unique_ptr<Database>> idle_ ABSL_GUARDED_BY(reading_);
  int busy_ ABSL_GUARDED_BY(reading_) = 0;
};

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& where) {
  if (IsPostgres(where) && &OpenPostgres == nullptr)
    return absl::UnimplementedError("--store: this ranktap was built without PostgreSQL's libpq");
  const auto pool = std::make_shared<Pool>(where);
  const absl::Status status = pool->Use(true, [](Database& database) {
    absl::Status damage;
    RETURN_IF_ERROR(InTransaction(
        database, true, [&] { return Upgrade(database); }, damage));
    database.Adopt();
    return database.TakeStatus();
  });
  if (absl::IsDataLoss(status))
    return absl::DataLossError(absl::StrCat(status.message(), "; move it away to start afresh"));
  RETURN_IF_ERROR(status);
  return std::unique_ptr<Store>(new Store(pool, {}));
}

bool Store::is_shared() const { return pool_->is_shared(); }

absl::Status Store::Use(bool writes, absl::FunctionRef<absl::Status(Tables&)> work) {
  return pool_->Use(writes, [&](Database& database) {
    Tables tables(database, scope_);
    absl::Status damage;
    absl::Status status = InTransaction(
        database, writes, [&] { return work(tables); }, damage);
    if (!damage.ok()) pool_->NoteDamage(damage);
    return status;
  });
}

absl::Status Store::Shrink() {
  return pool_->Use(true, [](Database& database) {
    database.Shrink();
    return database.TakeStatus();
  });
}

void Store::Close() { pool_->Close(); }

}  // namespace ranktap::store
