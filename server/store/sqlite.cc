#include <sqlite3.h>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "server/store/database.h"

namespace ranktap::store {
namespace {

constexpr int64_t kApplicationId = 0x72746170;  // "rtap"

class Sqlite final : public Database {
 public:
  explicit Sqlite(const std::string& path) : Database(path) {
    // A write-ahead log needs shared memory, which network file systems lack. "unix-excl" locks out
    // other processes, and then keeps that in the heap.
    Check(sqlite3_open_v2(path.c_str(), &connection_,
                          SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                          "unix-excl"));
    sqlite3_busy_timeout(connection_, 200);
    sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    Script("PRAGMA temp_store = MEMORY");
  }

  ~Sqlite() override {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(connection_);
  }

  void Script(const std::string& sql) final {
    Check(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
  }

  void Begin(bool /*writes*/) override {
    // It can be chosen only before the first table, and outside a transaction.
    if (!std::exchange(has_begun_, true) && Number("PRAGMA page_count") == 0)
      Script("PRAGMA auto_vacuum = INCREMENTAL");
    Execute("BEGIN");
  }

  int64_t CheckVersion() override {
    if (Number("SELECT count(*) FROM sqlite_master") == 0) return 0;
    if (Number("PRAGMA application_id") != kApplicationId)
      Fail(absl::StatusCode::kDataLoss, "not a ranktap store");
    // Reading all of a large store would make every start slow.
    const auto check =
        Query(Size() < 64 << 20 ? "PRAGMA quick_check(1)" : "PRAGMA quick_check(jobs)");
    if (check->Next() && check->Bytes(0) != "ok") Check(SQLITE_CORRUPT);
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

  void Shrink() override { Script("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)"); }

 private:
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
    const bool is_damage = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    Fail(is_damage ? absl::StatusCode::kDataLoss : absl::StatusCode::kUnavailable,
         sqlite3_errstr(code));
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
