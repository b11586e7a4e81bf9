#include <fcntl.h>
#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "server/store/database.h"
#include "server/store/sqlite_audit.h"

namespace ranktap::store {
namespace {

constexpr int64_t kApplicationId = 0x72746170;  // "rtap"

// Lustre without `flock`, and NFS without its lock daemon, refuse every lock. The home's lease
// keeps other collectors out all the same, so SQLite is told that it has the lock.
int FcntlWhereLocksMayBeRefused(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const int result = fcntl(file, command, argument);
  const bool is_refused = result < 0 && (command == F_SETLK || command == F_GETLK) &&
                          (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP);
  if (is_refused && command == F_GETLK) static_cast<struct flock*>(argument)->l_type = F_UNLCK;
  return is_refused ? 0 : result;
}

class Sqlite final : public Database {
 public:
  explicit Sqlite(const std::string& path) : Database(path) {
    static std::once_flag once;
    std::call_once(once, [] {
      sqlite3_vfs* files = sqlite3_vfs_find("unix-excl");
      files->xSetSystemCall(files, "fcntl",
                            reinterpret_cast<sqlite3_syscall_ptr>(FcntlWhereLocksMayBeRefused));
    });
    // A write-ahead log needs shared memory, which network file systems lack. "unix-excl" locks out
    // other processes, and then keeps that in the heap.
    Check(sqlite3_open_v2(path.c_str(), &connection_,
                          SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                          "unix-excl"));
    sqlite3_busy_timeout(connection_, 200);
    sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    // Debian's default is to overwrite what is deleted, which takes as much room in the log.
    Script("PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF");
  }

  ~Sqlite() override {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(connection_);
  }

  void Script(const std::string& sql) final {
    Check(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
  }

  void Begin(bool /*writes*/, std::span<const std::string> /*jobs*/) override {
    // It can be chosen only before the first table, and outside a transaction.
    if (!std::exchange(has_begun_, true) && Number("PRAGMA page_count") == 0)
      Script("PRAGMA auto_vacuum = INCREMENTAL");
    Execute("BEGIN");
  }

  // The file grows first, so that the log can always be folded into it and emptied. Otherwise a
  // full disk would leave no way to delete anything.
  void Commit(bool writes) override {
    if (writes && ok()) {
      int chunk = 16 << 10;
      sqlite3_int64 bytes = Number("PRAGMA page_count") * Number("PRAGMA page_size");
      sqlite3_file_control(connection_, "main", SQLITE_FCNTL_CHUNK_SIZE, &chunk);
      if (const int code =
              sqlite3_file_control(connection_, "main", SQLITE_FCNTL_SIZE_HINT, &bytes);
          code != SQLITE_OK && code != SQLITE_NOTFOUND)
        Check(SQLITE_FULL);
    }
    Execute("COMMIT");
  }

  int64_t CheckVersion() override {
    if (Number("SELECT count(*) FROM sqlite_master") == 0) return 0;
    if (Number("PRAGMA application_id") != kApplicationId)
      Fail(absl::StatusCode::kDataLoss, "not a ranktap store");
    return Number("PRAGMA user_version");
  }

  void SetVersion(int64_t version) override {
    Script(absl::StrCat("PRAGMA application_id = ", kApplicationId,
                        "; PRAGMA user_version = ", version));
  }

  void Adopt() override {
    sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    Script(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = "
        "8000000");
  }

  uint64_t Size() override {
    return (Number("PRAGMA page_count") - Number("PRAGMA freelist_count")) *
           Number("PRAGMA page_size");
  }

  Audit RunAudit() override {
    // Reading all of a large store would make every start slow.
    const bool is_small = Size() < 64 << 20;
    if (Passes(is_small ? "PRAGMA integrity_check(1)" : "PRAGMA integrity_check(jobs)")) return {};
    Audit audit = {FindDamagedJobs(connection_, !is_small),
                   Passes(is_small ? "PRAGMA quick_check(1)" : "PRAGMA quick_check(jobs)")};
    if (audit.is_structure_sound) Script("REINDEX");
    if (!audit.is_structure_sound && !Passes("PRAGMA integrity_check(jobs)")) Check(SQLITE_CORRUPT);
    return audit;
  }

  bool Shrink(int64_t most_pages) override {
    const int64_t goal = std::max<int64_t>(Number("PRAGMA freelist_count") - most_pages, 0);
    // A store that began before version 3 cannot.
    if (Number("PRAGMA auto_vacuum") == 0) return true;
    InPieces([&](int64_t pages) {
      Script(absl::StrCat("PRAGMA incremental_vacuum(", pages, ")"));
      return Number("PRAGMA freelist_count") <= goal;
    });
    return goal == 0;
  }

  void DeleteInPieces(const std::string& job) override {
#define RANKTAP_DELETE(table) \
  "DELETE FROM " #table " WHERE rowid IN (SELECT rowid FROM " #table " WHERE job = ? LIMIT ?)",
    for (const char* sql : {RANKTAP_EACH_JOB_TABLE(
             RANKTAP_DELETE) "DELETE FROM folded_paths WHERE job = ?1 AND id IN "
                             "(SELECT id FROM folded_paths WHERE job = ?1 LIMIT ?2)"})
      InPieces([&](int64_t rows) { return Execute(sql, job, rows) < rows; });
#undef RANKTAP_DELETE
  }

 private:
  bool Passes(const char* check) {
    bool passes = false;
    const auto take = [](void* result, int /*columns*/, char** values, char** /*names*/) {
      *static_cast<bool*>(result) = values[0] != nullptr && std::strcmp(values[0], "ok") == 0;
      return 0;
    };
    const int code = sqlite3_exec(connection_, check, take, &passes, nullptr);
    if (code != SQLITE_CORRUPT) Check(code);
    return code == SQLITE_OK && passes;
  }

  // Repeats `step` until it says that it is done, in pieces as large as the disk has room for. The
  // log is emptied after each.
  void InPieces(absl::FunctionRef<bool(int64_t size)> step) {
    const auto empty_the_log = [this] { Script("PRAGMA wal_checkpoint(TRUNCATE)"); };
    empty_the_log();
    for (int64_t size = 256; ok();) {
      const bool is_done = step(size) && ok();
      const bool is_too_large = !ok() && size > 1;
      if (is_too_large) TakeStatus().IgnoreError();
      empty_the_log();
      if (is_done) return;
      size = is_too_large ? std::max<int64_t>(size / 4, 1) : 2 * size;
    }
  }

  class Statement final : public Rows {
   public:
    Statement(Sqlite& owner, sqlite3_stmt* statement)
        : Rows(owner), owner_(owner), statement_(statement) {}
    ~Statement() override { sqlite3_reset(statement_); }

    bool Next() override {
      if (!owner_.ok()) return false;
      const int code = sqlite3_step(statement_);
      owner_.Check(code);
      return code == SQLITE_ROW;
    }
    int64_t Integer(int column) const override { return sqlite3_column_int64(statement_, column); }
    std::string_view Bytes(int column) const override {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
      return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
    }
    int Changes() const override { return sqlite3_changes(owner_.connection_); }

   private:
    Sqlite& owner_;
    sqlite3_stmt* statement_;
  };

  std::unique_ptr<Rows> Run(const char* sql, std::span<const Value> values) override {
    sqlite3_stmt*& statement = statements_[sql];
    if (statement == nullptr)
      Check(
          sqlite3_prepare_v3(connection_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    for (int i = 0; statement != nullptr && i < std::ssize(values); ++i)
      Check(Bind(statement, i + 1, values[i]));
    return std::make_unique<Statement>(*this, statement);
  }

  static int Bind(sqlite3_stmt* statement, int place, const Value& value) {
    if (const auto* text = std::get_if<std::string_view>(&value))
      return sqlite3_bind_text64(statement, place, text->data(), text->size(), SQLITE_TRANSIENT,
                                 SQLITE_UTF8);
    if (const auto* blob = std::get_if<Blob>(&value))
      return sqlite3_bind_blob64(statement, place, blob->bytes.data(), blob->bytes.size(),
                                 SQLITE_TRANSIENT);
    return sqlite3_bind_int64(statement, place, std::get<int64_t>(value));
  }

  void Check(int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
      return Fail(absl::StatusCode::kDataLoss, sqlite3_errstr(code));
    // SQLite's words for a full quota are "disk I/O error".
    const int reason = code == SQLITE_IOERR ? sqlite3_system_errno(connection_) : 0;
    Fail(code == SQLITE_BUSY ? absl::StatusCode::kAborted : absl::StatusCode::kUnavailable,
         absl::StrCat(sqlite3_errstr(code), reason == 0 ? "" : ": ",
                      reason == 0 ? "" : std::strerror(reason)));
  }

  sqlite3* connection_ = nullptr;
  absl::flat_hash_map<const void*, sqlite3_stmt*> statements_;
  bool has_begun_ = false;
};

}  // namespace

std::unique_ptr<Database> OpenSqlite(const std::string& path) {
  return std::make_unique<Sqlite>(path);
}

}  // namespace ranktap::store
