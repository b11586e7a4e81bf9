#include <dlfcn.h>
#include <endian.h>
#include <libpq-fe.h>

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/model/hash.h"
#include "server/store/database.h"

namespace ranktap::store {
namespace {

// libpq brings twenty libraries with it, so only a collector that needs it loads it.
struct Libpq {
  void* library = dlopen("libpq.so.5", RTLD_NOW);
// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name.
#define RANKTAP_LOAD(name) \
  decltype(&PQ##name) name = reinterpret_cast<decltype(&PQ##name)>(dlsym(library, "PQ" #name))
  // NOLINTEND(bugprone-macro-parentheses)
  RANKTAP_LOAD(connectdbParams);
  RANKTAP_LOAD(conninfoParse);
  RANKTAP_LOAD(conninfoFree);
  RANKTAP_LOAD(finish);
  RANKTAP_LOAD(status);
  RANKTAP_LOAD(errorMessage);
  RANKTAP_LOAD(exec);
  RANKTAP_LOAD(prepare);
  RANKTAP_LOAD(execPrepared);
  RANKTAP_LOAD(resultStatus);
  RANKTAP_LOAD(ntuples);
  RANKTAP_LOAD(cmdTuples);
  RANKTAP_LOAD(getvalue);
  RANKTAP_LOAD(getlength);
  RANKTAP_LOAD(clear);
#undef RANKTAP_LOAD
};

const Libpq& Pq() {
  static const Libpq kLoaded;
  return kLoaded;
}

constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;

// "?" and "?2" become "$1" and "$2", and a row's place goes by PostgreSQL's name.
std::string Translated(std::string_view sql) {
  std::string text;
  for (size_t i = 0, next = 1; i < sql.size(); ++i) {
    text += sql[i] == '?' ? '$' : sql[i];
    if (sql[i] == '?' && (i + 1 == sql.size() || !absl::ascii_isdigit(sql[i + 1])))
      absl::StrAppend(&text, next++);
  }
  return absl::StrReplaceAll(text, {{"rowid", "ctid"}});
}

// A writer holds the whole store's lock; or else a share of that, and its jobs' own. Those are
// taken in one order, so that no two writers wait for each other.
std::string LocksFor(std::span<const std::string> jobs) {
  constexpr size_t kMostLocks = 1000;  // The server has room for some thousands.
  constexpr char kOfStore[] = "(1920229744, hashtext(current_schema))";
  if (jobs.empty() || jobs.size() > kMostLocks)
    return absl::StrCat("SELECT pg_advisory_xact_lock", kOfStore);
  std::set<int32_t> keys;
  for (const std::string& job : jobs) keys.insert(static_cast<int32_t>(Hash(job) >> 33));
  return absl::StrCat("SELECT pg_advisory_xact_lock_shared", kOfStore,
                      "; SELECT pg_advisory_xact_lock(1920229745, key) FROM unnest(ARRAY[",
                      absl::StrJoin(keys, ","), "]) AS key");
}

class Postgres final : public Database {
 public:
  explicit Postgres(std::string uri) : Database("PostgreSQL"), uri_(std::move(uri)) {}
  ~Postgres() override { Disconnect(); }

  // Text is kept as bytes, which compare as SQLite's do and may hold a NUL.
  void Script(const std::string& sql) override {
    if (connection_ == nullptr) return;
    const std::string ours = absl::StrReplaceAll(sql, {{"serial INTEGER", "serial BIGSERIAL"},
                                                       {" INTEGER", " BIGINT"},
                                                       {" TEXT", " BYTEA"},
                                                       {" BLOB", " BYTEA"},
                                                       {" AUTOINCREMENT", ""},
                                                       {" WITHOUT ROWID", ""}});
    Checked(Pq().exec(connection_, ours.c_str()));
  }

  void Begin(bool writes, std::span<const std::string> jobs) override {
    const std::string begin = writes ? "BEGIN ISOLATION LEVEL READ COMMITTED;" + LocksFor(jobs)
                                     : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
    Script(begin);
    if (connection_ != nullptr && Pq().status(connection_) == CONNECTION_OK) return;
    TakeStatus().IgnoreError();
    Connect();
    Script(begin);
  }

  int64_t CheckVersion() override {
    const bool has_schema = Number("SELECT count(to_regclass('ranktap'))") > 0;
    return has_schema ? Number("SELECT version FROM ranktap") : 0;
  }

  void SetVersion(int64_t version) override {
    Script(
        absl::StrCat("CREATE TABLE IF NOT EXISTS ranktap (version INTEGER NOT NULL);"
                     "DELETE FROM ranktap; INSERT INTO ranktap VALUES (",
                     version, ")"));
  }

  // Its files do not shrink when rows go, so the rows are measured.
  uint64_t Size() override {
#define RANKTAP_PART(table) " UNION ALL SELECT length(record) FROM " #table
    return Number(
        "SELECT CAST(sum(bytes) AS BIGINT) FROM ("
        "SELECT length(record) AS bytes FROM jobs" RANKTAP_EACH_JOB_TABLE(
            RANKTAP_PART) ") AS parts");
#undef RANKTAP_PART
  }

  // Autovacuum makes the space free for reuse.
  bool Shrink(int64_t /*most_pages*/) override { return true; }

 private:
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

  class Reply final : public Rows {
   public:
    Reply(Postgres& owner, Result result) : Rows(owner), result_(std::move(result)) {}

    bool Next() override { return result_ != nullptr && ++row_ < Pq().ntuples(result_.get()); }
    int64_t Integer(int column) const override {
      uint64_t value = 0;
      for (char byte : Bytes(column)) value = value << 8 | static_cast<uint8_t>(byte);
      return static_cast<int64_t>(value);
    }
    std::string_view Bytes(int column) const override {
      return {Pq().getvalue(result_.get(), row_, column),
              static_cast<size_t>(Pq().getlength(result_.get(), row_, column))};
    }
    int Changes() const override { return std::atoi(Pq().cmdTuples(result_.get())); }

   private:
    const Result result_;
    int row_ = -1;
  };

  void Connect() {
    Disconnect();
    if (Pq().library == nullptr)
      return Fail(absl::StatusCode::kFailedPrecondition, "libpq.so.5 is not installed");
    // libpq would quote an address that it cannot read, with its password.
    PQconninfoOption* options = Pq().conninfoParse(uri_.c_str(), nullptr);
    if (options == nullptr)
      return Fail(absl::StatusCode::kInvalidArgument, "--store is not a connection URI");
    Pq().conninfoFree(options);

    // The URI comes last, so that it may override the rest.
    const char* keys[] = {"application_name", "connect_timeout", "keepalives_idle",
                          "tcp_user_timeout", "dbname",          nullptr};
    const char* values[] = {"ranktap", "5", "10", "30000", uri_.c_str(), nullptr};
    connection_ = Pq().connectdbParams(keys, values, 1);
    if (Pq().status(connection_) != CONNECTION_OK) {
      FailAsTold();
      return Disconnect();
    }
    // A collector that has frozen must not keep the others' turn.
    Script(
        "SET idle_in_transaction_session_timeout = '60s'; SET client_min_messages = error;"
        "SELECT set_config('synchronous_commit', 'on', false) "
        "WHERE current_setting('synchronous_commit') = 'off'");
  }

  void Disconnect() {
    if (connection_ != nullptr) Pq().finish(std::exchange(connection_, nullptr));
    statements_.clear();
  }

  std::unique_ptr<Rows> Run(const char* sql, std::span<const Value> values) override {
    const auto count = static_cast<int>(values.size());
    std::vector<uint64_t> numbers(count);
    std::vector<Oid> types;
    std::vector<const char*> data;
    std::vector<int> lengths;
    for (int i = 0; i < count; ++i) {
      std::string_view bytes(reinterpret_cast<const char*>(&numbers[i]), sizeof(uint64_t));
      if (const auto* number = std::get_if<int64_t>(&values[i])) numbers[i] = htobe64(*number);
      if (const auto* text = std::get_if<std::string_view>(&values[i])) bytes = *text;
      if (const auto* blob = std::get_if<Blob>(&values[i])) bytes = blob->bytes;
      types.push_back(std::holds_alternative<int64_t>(values[i]) ? kBigint : kBytea);
      data.push_back(bytes.data());
      lengths.push_back(static_cast<int>(bytes.size()));
    }
    if (ok() && !statements_.contains(sql)) {
      const std::string name = absl::StrCat("s", statements_.size());
      if (Checked(Pq().prepare(connection_, name.c_str(), Translated(sql).c_str(), count,
                               types.data())))
        statements_[sql] = name;
    }
    if (!ok()) return std::make_unique<Reply>(*this, Result(nullptr, nullptr));
    const std::vector<int> binary(count, 1);
    return std::make_unique<Reply>(
        *this, Checked(Pq().execPrepared(connection_, statements_[sql].c_str(), count, data.data(),
                                         lengths.data(), binary.data(), 1)));
  }

  // Null after a failure.
  Result Checked(PGresult* given) {
    Result result(given, Pq().clear);
    const ExecStatusType status = Pq().resultStatus(given);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return result;
    FailAsTold();
    return {nullptr, nullptr};
  }

  void FailAsTold() {
    const std::string message = Pq().errorMessage(connection_);
    Fail(absl::StatusCode::kUnavailable, message.substr(0, message.find('\n')));
  }

  const std::string uri_;
  PGconn* connection_ = nullptr;
  absl::flat_hash_map<const void*, std::string> statements_;
};

}  // namespace

std::unique_ptr<Database> OpenPostgres(const std::string& uri) {
  return std::make_unique<Postgres>(uri);
}

}  // namespace ranktap::store
