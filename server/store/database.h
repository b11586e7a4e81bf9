// A thin layer over SQLite.

#pragma once

#include <google/protobuf/message_lite.h>

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

struct sqlite3;
struct sqlite3_stmt;

namespace ranktap::store {

// One connection, for one thread at a time. The first failure sticks, and statements yield nothing
// from then on, so that a transaction is checked once, at its end.
class Database {
 public:
  // The rows of one statement.
  class Rows {
   public:
    Rows(const Rows&) = delete;
    ~Rows();

    bool Next();
    int64_t Integer(int column) const;
    std::string Text(int column) const;
    template <class Message>
    Message Get(int column) const {
      Message message;
      Parse(column, message);
      return message;
    }

   private:
    friend Database;
    Rows(Database& database, sqlite3_stmt* statement)
        : database_(database), statement_(statement) {}
    void Parse(int column, google::protobuf::MessageLite& message) const;

    Database& database_;
    sqlite3_stmt* statement_;
  };

  // Makes the file if there is none.
  explicit Database(std::string path);
  Database(const Database&) = delete;
  ~Database();

  // `sql` must be a literal: it is prepared once. A value is an integer, a string or a message.
  template <class... Values>
  Rows Query(const char* sql, const Values&... values) {
    sqlite3_stmt* statement = Prepare(sql);
    [[maybe_unused]] int place = 0;
    if (statement != nullptr) (Bind(statement, ++place, values), ...);
    return {*this, statement};
  }

  // Returns how many rows it changed.
  template <class... Values>
  int Execute(const char* sql, const Values&... values) {
    Query(sql, values...).Next();
    return Changes();
  }

  // Runs several statements, even after a failure.
  void Script(const char* sql);

  bool ok() const { return status_.ok(); }
  // Returns the first failure, and forgets it.
  absl::Status TakeStatus();

 private:
  sqlite3_stmt* Prepare(const char* sql);
  // An unsigned value keeps its bits.
  void Bind(sqlite3_stmt* statement, int place, std::integral auto value) {
    BindInteger(statement, place, static_cast<int64_t>(value));
  }
  void BindInteger(sqlite3_stmt* statement, int place, int64_t value);
  void Bind(sqlite3_stmt* statement, int place, const std::string& value);
  void Bind(sqlite3_stmt* statement, int place, const google::protobuf::MessageLite& value);
  int Changes() const;
  void Check(int code);

  const std::string path_;
  sqlite3* connection_ = nullptr;
  absl::flat_hash_map<const void*, sqlite3_stmt*> statements_;
  absl::Status status_;
};

}  // namespace ranktap::store
