#include "server/store/store.h"

#include <atomic>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/os/system.h"
#include "server/store/rosters.h"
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
                           Damage& damage, std::span<const std::string> jobs = {}) {
  database.Begin(writes, jobs);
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

  absl::Status Use(bool writes, absl::FunctionRef<absl::Status(Database&)> work,
                   bool is_slow = false) {
    if (!writes && where_ != ":memory:") return UseReader(work, is_slow);
    ++waiting_;
    const absl::MutexLock lock(&writing_);
    --waiting_;
    if (writer_ == nullptr) return absl::UnavailableError("the collector is stopping");
    if (const absl::MutexLock other(&reading_); writes) RETURN_IF_ERROR(damage_);
    return work(*writer_);
  }

  // After one piece of long work. If others wait to write, they get as long as it took.
  void GiveWay(absl::Time began) const {
    if (waiting_ > 0) absl::SleepFor(SteadyNow() - began);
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
  static constexpr int kMostReaders = 16;
  // Calls that have been slow get only so many of those.
  static constexpr int kMostSlowReaders = 4;

  std::unique_ptr<Database> Connect() const {
    return is_shared() ? OpenPostgres(where_) : OpenSqlite(where_);
  }

  absl::Status UseReader(absl::FunctionRef<absl::Status(Database&)> work, bool is_slow) {
    std::unique_ptr<Database> reader;
    {
      const auto has_room = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(reading_) {
        return busy_ < kMostReaders && (!is_slow || slow_ < kMostSlowReaders);
      };
      const absl::MutexLock lock(&reading_, absl::Condition(&has_room));
      ++busy_;
      slow_ += is_slow ? 1 : 0;
      if (!idle_.empty()) {
        reader = std::move(idle_.back());
        idle_.pop_back();
      }
    }
    if (reader == nullptr) reader = Connect();
    absl::Status status = work(*reader);
    const absl::MutexLock lock(&reading_);
    --busy_;
    slow_ -= is_slow ? 1 : 0;
    if (!absl::IsUnavailable(status)) idle_.push_back(std::move(reader));
    return status;
  }

  const std::string where_;
  std::atomic<int> waiting_ = 0;  // To write.
  absl::Mutex writing_;
  std::unique_ptr<Database> writer_ ABSL_GUARDED_BY(writing_);
  absl::Mutex reading_;
  absl::Status damage_ ABSL_GUARDED_BY(reading_);
  std::vector<std::unique_ptr<Database>> idle_ ABSL_GUARDED_BY(reading_);
  int busy_ ABSL_GUARDED_BY(reading_) = 0;
  int slow_ ABSL_GUARDED_BY(reading_) = 0;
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

Store Store::Within(Scope scope, std::function<bool()> is_abandoned) const {
  Store store(pool_, std::move(scope));
  store.is_abandoned_ = std::move(is_abandoned);
  store.slow_at_ = SteadyNow() + absl::Milliseconds(200);
  return store;
}

absl::Status Store::damage() const { return pool_->damage(); }

bool Store::is_shared() const { return pool_->is_shared(); }

absl::Status Store::Use(bool writes, std::span<const std::string> jobs,
                        absl::FunctionRef<absl::Status(Tables&)> work) {
  const bool is_slow = !writes && SteadyNow() > slow_at_;
  if (is_slow && is_abandoned_()) return absl::CancelledError("the client left");
  const auto use = [&](Database& database) {
    Tables tables(database, scope_, pool_->damaged_jobs);
    const auto guarded_work = [&] {
      RETURN_IF_ERROR(work(tables));
      RenewRosters(tables);
      return writes ? pool_->options.may_write() : absl::OkStatus();
    };
    Damage damage;
    absl::Status status = InTransaction(database, writes, guarded_work, damage, jobs);
    if (!damage.status.ok() && !damage.job) pool_->NoteDamage(damage.status);
    // Or it would fail every commit that it shares with other jobs.
    if (writes && damage.job) {
      const auto set_aside = [&, id = *damage.job] {
        return SetAside(database, id, std::string(status.message()));
      };
      InTransaction(database, true, set_aside, damage).IgnoreError();
    }
    return status;
  };
  return pool_->Use(writes, use, is_slow);
}

absl::Status Store::InPieces(const std::string& job, Piece piece) {
  for (absl::Time began;; pool_->GiveWay(began)) {
    ASSIGN_OR_RETURN(const bool is_done, TransactOn({job}, [&](Tables& tables) {
                       began = SteadyNow();
                       return piece(tables,
                                    [&] { return SteadyNow() < began + pool_->options.piece; });
                     }));
    if (is_done) return absl::OkStatus();
  }
}

absl::StatusOr<bool> Store::RemoveJobIf(const std::string& id,
                                        absl::FunctionRef<bool(const v1::Job&)> may) {
  const std::string work = RandomHex(8);
  bool has_begun = false;
  RETURN_IF_ERROR(InPieces(id, [&](Tables& tables, absl::FunctionRef<bool()> has_time) {
    std::optional<v1::Job> job = tables.GetJob(id);
    // An import may have taken its place.
    if (!job || !(has_begun ? job->work_id() == work : may(*job))) return true;
    has_begun = true;
    while (tables.DeleteSomeOf(id)) {
      if (has_time()) continue;
      MarkBeingRemoved(*job, work);
      tables.PutJob(*job);
      return false;
    }
    tables.DeleteJob(id);
    return true;
  }));
  return has_begun;
}

absl::Status Store::DeleteJob(const std::string& id) {
  absl::Status status = RemoveJobIf(id, [](const v1::Job& /*job*/) { return true; }).status();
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
        database, true, [&] { return tables.DeleteJob(id), absl::OkStatus(); }, damage);
    database.Shrink(INT32_MAX);
    database.TakeStatus().IgnoreError();  // The space is free for reuse in any case.
    reserve->Fill();
    return outcome;
  });
}

absl::Status Store::Shrink() {
  constexpr int64_t kPagesAtOnce = 4096;
  bool is_done = false;
  for (absl::Time began;; pool_->GiveWay(began)) {
    RETURN_IF_ERROR(pool_->Use(true, [&](Database& database) {
      RETURN_IF_ERROR(pool_->options.may_write());
      began = SteadyNow();
      is_done = database.Shrink(kPagesAtOnce);
      if (pool_->options.reserve) pool_->options.reserve->Fill();
      return database.TakeStatus();
    }));
    if (is_done) return absl::OkStatus();
  }
}

void Store::Close() { pool_->Close(); }

}  // namespace ranktap::store
