// The interface to a SQL database, which sqlite.cc and postgres.cc implement. The Store opens it,
// and Tables and Registry run their SQL through it. The SQL is SQLite's, kept to what PostgreSQL
// can follow.

#pragma once

#include <google/protobuf/message_lite.h>

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/seal.h"

// Every table that holds records of a job, besides `jobs`.
// clang-format off
#define RANKTAP_EACH_JOB_TABLE(X)                                                           \
  X(paths) X(ranks) X(snapshots) X(events) X(nodes) X(diagnoses) X(windows) X(inspections) \
  X(stacks) X(outlines) X(vitals) X(blocks)
// And those that hold only numbers.
#define RANKTAP_EACH_JOB_LIST(X) X(counted) X(unexamined) X(folded_paths) X(stale_blocks) X(unended)
// clang-format on

namespace ranktap::store {

// One connection, for one thread at a time. The first failure sticks, and statements yield nothing
// from then on, so that a transaction is checked once, at its end.
class Database {
 public:
  struct Blob {
    std::string bytes;
  };
  using Value = std::variant<int64_t, std::string_view, Blob>;

  // The rows of one statement.
  class Rows {
   public:
    explicit Rows(Database& database) : database_(database) {}
    Rows(const Rows&) = delete;
    virtual ~Rows() = default;

    virtual bool Next() = 0;
    // A null is zero, or empty.
    virtual int64_t Integer(int column) const = 0;
    virtual std::string_view Bytes(int column) const = 0;
    // How many rows the statement changed, once Next() has been called.
    virtual int Changes() const = 0;

    // False if the record is damaged.
    bool TryParse(int column, google::protobuf::MessageLite& message) const {
      return Unseal(Bytes(column), message);
    }
    void Parse(int column, google::protobuf::MessageLite& message) const {
      if (!TryParse(column, message)) database_.FailAsDamaged(job_, message.GetTypeName());
    }
    template <class Message>
    Message Get(int column) const {
      Message message;
      Parse(column, message);
      return message;
    }

   private:
    friend class Database;

    Database& database_;
    std::string job_;
  };

  explicit Database(std::string name) : name_(std::move(name)) {}
  Database(const Database&) = delete;
  virtual ~Database() = default;

  // `sql` must be a literal: it is prepared once. A value is an integer, a string or a message.
  template <class... Values>
  std::unique_ptr<Rows> Query(const char* sql, const Values&... values) {
    return Run(sql, std::array<Value, sizeof...(values)>{ValueOf(values)...});
  }
  // The same for records of the job that is the first value, which a damaged one is blamed on.
  template <class... Values>
  std::unique_ptr<Rows> QueryJob(const char* sql, const std::string& job, const Values&... values) {
    std::unique_ptr<Rows> rows = Query(sql, job, values...);
    rows->job_ = job;
    return rows;
  }
  // Returns how many rows it changed.
  template <class... Values>
  int Execute(const char* sql, const Values&... values) {
    const std::unique_ptr<Rows> rows = Query(sql, values...);
    rows->Next();
    return ok() ? rows->Changes() : 0;
  }
  // The first value of the first row, or zero.
  template <class... Values>
  int64_t Number(const char* sql, const Values&... values) {
    const std::unique_ptr<Rows> rows = Query(sql, values...);
    return rows->Next() ? rows->Integer(0) : 0;
  }
  // Runs several statements, even after a failure.
  virtual void Script(const std::string& sql) = 0;

  // One that reads sees one moment of the store. Those that write take turns, unless each names
  // the jobs that it touches, and they have none in common.
  virtual void Begin(bool writes, std::span<const std::string> jobs) = 0;
  virtual void Commit(bool /*writes*/) { Execute("COMMIT"); }

  // Of the schema; zero if there is none yet. It fails for a database that is foreign.
  virtual int64_t CheckVersion() = 0;
  virtual void SetVersion(int64_t version) = 0;
  // Once the store is known to be ours, and up to date. Outside a transaction.
  virtual void Adopt() {}

  // What checksums cannot show, once the version is known. If the structure is sound, it mends the
  // indexes too. It fails if the list of jobs cannot be read.
  struct Audit {
    std::set<std::string> damaged_jobs;
    bool is_structure_sound = true;  // If not, a write could spread the damage.
  };
  virtual Audit RunAudit() { return {}; }

  // What the data takes, without space that is free for reuse.
  virtual uint64_t Size() = 0;
  // Gives free space back, but not much over `most_pages`. False if more is left. Outside a
  // transaction.
  virtual bool Shrink(int64_t most_pages) = 0;
  // Deletes most of a job's records, in transactions so small that they need almost no room on the
  // disk. Outside a transaction.
  virtual void DeleteInPieces(const std::string& /*job*/) {}

  // For messages. It holds no password.
  const std::string& name() const { return name_; }
  bool ok() const { return status_.ok(); }
  // If that is a record that fails its checksum, the job that it is of, or empty for no job.
  const std::optional<std::string>& damaged_job() const { return damaged_job_; }
  // Returns the first failure, and forgets it.
  absl::Status TakeStatus() {
    damaged_job_.reset();
    return std::exchange(status_, absl::OkStatus());
  }

 protected:
  virtual std::unique_ptr<Rows> Run(const char* sql, std::span<const Value> values) = 0;
  void Fail(absl::StatusCode code, const std::string& why) {
    status_.Update({code, name_ + ": " + why});
  }

 private:
  void FailAsDamaged(const std::string& job, const std::string& type) {
    if (ok()) damaged_job_ = job;
    Fail(absl::StatusCode::kDataLoss, DamageTo(job, "a record of the type " + type));
  }

  // An unsigned value keeps its bits.
  static Value ValueOf(std::integral auto value) { return static_cast<int64_t>(value); }
  static Value ValueOf(const std::string& value) { return std::string_view(value); }
  static Value ValueOf(const google::protobuf::MessageLite& value) { return Blob{Sealed(value)}; }

  const std::string name_;
  absl::Status status_;
  std::optional<std::string> damaged_job_;
};

// The records in the first column.
template <class Message>
std::vector<Message> All(std::unique_ptr<Database::Rows> rows) {
  std::vector<Message> messages;
  while (rows->Next()) messages.push_back(rows->Get<Message>(0));
  return messages;
}

template <class Message>
std::optional<Message> First(std::unique_ptr<Database::Rows> rows) {
  return rows->Next() ? std::optional(rows->Get<Message>(0)) : std::nullopt;
}

// Makes the file if there is none. A process may open it many times, and no other process at all.
std::unique_ptr<Database> OpenSqlite(const std::string& path);
// Connects, and connects again whenever a transaction finds the connection lost. Its address is
// null if the build did not find libpq.
[[gnu::weak]] std::unique_ptr<Database> OpenPostgres(const std::string& uri);

}  // namespace ranktap::store
