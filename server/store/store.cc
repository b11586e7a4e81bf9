#include "server/store/store.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "core/os/status.h"
#include "server/store/schema.h"
#include "server/store/steps.h"

namespace ranktap::store {
namespace {

bool IsPostgres(const std::string& where) {
  return where.starts_with("postgresql://") || where.starts_with("postgres://");
}

// What a transaction found damaged, whatever the work says of its input.
struct Damage {
  absl::Status status;
  std::optional<std::string> job;  // If set, it is one record, and the rest of the store is sound.
};

absl::Status InTransaction(Database& database, bool writes, absl::FunctionRef<absl::Status()> work,
                           Damage& damage) {
  database.Begin(writes);
  const absl::Status outcome = database.ok() ? work() : absl::OkStatus();
  if (outcome.ok()) database.Commit(writes);
  damage.job = database.damaged_job();
  // The database's failure comes first, since it may be why the work found nothing.
  absl::Status status = database.TakeStatus();
  if (absl::IsDataLoss(status)) damage.status = status;
  status.Update(outcome);
  if (!status.ok()) {
    database.Script("ROLLBACK");
    database.TakeStatus().IgnoreError();  // Some failures have rolled back already.
  }
  return status;
}

absl::Status SetAside(Database& database, const std::string& id, const std::string& damage) {
  Tables tables(database);
  if (std::optional<v1::Job> job = tables.GetJob(id)) {
    MarkDamaged(*job, damage);
    tables.PutJob(*job);
  }
  return absl::OkStatus();
}

absl::Status StructureIsDamaged(const Database& database) {
  return absl::DataLossError(database.name() + ": its structure is damaged");
}

// Leaves in `audit` what could not be noted in the store itself.
absl::Status CheckAndUpgrade(Database& database, Database::Audit& audit) {
  const int64_t version = database.CheckVersion();
  const std::span<const char* const> migrations = Migrations();
  if (!database.ok()) return absl::OkStatus();
  if (version < 0 || version > std::ssize(migrations)) {
    return absl::FailedPreconditionError(absl::StrCat(database.name(), " is a store of version ",
                                                      version,
                                                      "; use the newer ranktap that wrote it"));
  }
  if (version > 0) audit = database.RunAudit();
  if (!audit.is_structure_sound)
    return version == std::ssize(migrations) ? absl::OkStatus() : StructureIsDamaged(database);
  if (version < std::ssize(migrations)) {
    for (const char* script : migrations.subspan(version)) database.Script(script);
    if (Tables tables(database); version < 3) SplitSteps(tables);
    database.SetVersion(std::ssize(migrations));
  }
  for (const std::string& id : std::exchange(audit.damaged_jobs, {}))
    RETURN_IF_ERROR(SetAside(database, id, database.name() + ": " + DamageTo(id, "an index")));
  return absl::OkStatus();
}

}  // namespace

// One connection writes, and others read beside it. A store in memory has only the one.
class Store::Pool {
 public:
  Pool(std::string where, Options options)
      : options(std::move(options)), where_(std::move(where)), writer_(Connect()) {}

  const Options options;
  std::vector<std::string> damaged_jobs;  // See Tables. Set before the store is in use.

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
    damage_.Update(absl::DataLossError(
        absl::StrCat(damage.message(),
                     ", so it is only read; export the jobs that you need, and move it away")));
  }

  absl::Status damage() {
    const absl::MutexLock lock(&reading_);
    return damage_;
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

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& where, Options options) {
  if (IsPostgres(where) && &OpenPostgres == nullptr)
    return absl::UnimplementedError("--store: this ranktap was built without PostgreSQL's libpq");
  const auto pool = std::make_shared<Pool>(where, std::move(options));
  const absl::Status status = pool->Use(true, [&](Database& database) {
    Damage damage;
    Database::Audit audit;
    const absl::Status checked = InTransaction(
        database, true,
        [&] {
          RETURN_IF_ERROR(CheckAndUpgrade(database, audit));
          return audit.is_structure_sound ? absl::OkStatus() : absl::CancelledError();
        },
        damage);
    if (absl::IsCancelled(checked)) {
      pool->damaged_jobs.assign(audit.damaged_jobs.begin(), audit.damaged_jobs.end());
      pool->NoteDamage(StructureIsDamaged(database));
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(checked);
    database.Adopt();
    return database.TakeStatus();
  });
  if (absl::IsDataLoss(status))
    return absl::DataLossError(absl::StrCat(status.message(), "; move it away to start afresh"));
  RETURN_IF_ERROR(status);
  return std::unique_ptr<Store>(new Store(pool, {}));
}

absl::Status Store::damage() const { return pool_->damage(); }

bool Store::is_shared() const { return pool_->is_shared(); }

absl::Status Store::Use(bool writes, absl::FunctionRef<absl::Status(Tables&)> work) {
  return pool_->Use(writes, [&](Database& database) {
    Tables tables(database, scope_, pool_->damaged_jobs);
    const auto guarded_work = [&] {
      RETURN_IF_ERROR(work(tables));
      return writes ? pool_->options.may_write() : absl::OkStatus();
    };
    Damage damage;
    absl::Status status = InTransaction(database, writes, guarded_work, damage);
    if (!damage.status.ok() && !damage.job) pool_->NoteDamage(damage.status);
    // Or it would fail every commit that it shares with other jobs.
    if (writes && damage.job) {
      const auto set_aside = [&, id = *damage.job] {
        return SetAside(database, id, std::string(status.message()));
      };
      InTransaction(database, true, set_aside, damage).IgnoreError();
    }
    return status;
  });
}

absl::Status Store::DeleteJob(const std::string& id) {
  const auto delete_job = [&](Tables& tables) {
    tables.DeleteJob(id);
    return absl::OkStatus();
  };
  absl::Status status = Transact(delete_job);
  if (status.ok() && Shrink().ok()) return status;
  const std::optional<Reserve>& reserve = pool_->options.reserve;
  if (!reserve || !(status.ok() || absl::IsUnavailable(status))) return status;
  // All in one turn, so that no other writer takes the room.
  return pool_->Use(true, [&](Database& database) {
    RETURN_IF_ERROR(pool_->options.may_write());
    reserve->Spend();
    database.DeleteInPieces(id);
    Tables tables(database);
    Damage damage;
    absl::Status outcome = InTransaction(
        database, true, [&] { return delete_job(tables); }, damage);
    database.Shrink();
    database.TakeStatus().IgnoreError();  // The space is free for reuse in any case.
    reserve->Fill();
    return outcome;
  });
}

absl::Status Store::Shrink() {
  return pool_->Use(true, [&](Database& database) {
    RETURN_IF_ERROR(pool_->options.may_write());
    database.Shrink();
    if (pool_->options.reserve) pool_->options.reserve->Fill();
    return database.TakeStatus();
  });
}

void Store::Close() { pool_->Close(); }

}  // namespace ranktap::store
