#include "server/store/database.h"

#include <sqlite3.h>

#include <utility>

#include "absl/strings/str_cat.h"

namespace ranktap::store {

Database::Rows::~Rows() { sqlite3_reset(statement_); }

bool Database::Rows::Next() {
  if (!database_.ok()) return false;
  const int code = sqlite3_step(statement_);
  database_.Check(code);
  return code == SQLITE_ROW;
}

int64_t Database::Rows::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string Database::Rows::Text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return bytes == nullptr ? "" : std::string(bytes, sqlite3_column_bytes(statement_, column));
}

void Database::Rows::Parse(int column, google::protobuf::MessageLite& message) const {
  const void* bytes = sqlite3_column_blob(statement_, column);
  if (!message.ParseFromArray(bytes, sqlite3_column_bytes(statement_, column)))
    database_.Check(SQLITE_CORRUPT);
}

Database::Database(std::string path) : path_(std::move(path)) {
  Check(sqlite3_open_v2(path_.c_str(), &connection_,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr));
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

void Database::Script(const char* sql) {
  Check(sqlite3_exec(connection_, sql, nullptr, nullptr, nullptr));
}

absl::Status Database::TakeStatus() { return std::exchange(status_, absl::OkStatus()); }

sqlite3_stmt* Database::Prepare(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr)
    Check(sqlite3_prepare_v3(connection_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  return statement;
}

void Database::BindInteger(sqlite3_stmt* statement, int place, int64_t value) {
  Check(sqlite3_bind_int64(statement, place, value));
}

void Database::Bind(sqlite3_stmt* statement, int place, const std::string& value) {
  Check(sqlite3_bind_text64(statement, place, value.data(), value.size(), SQLITE_TRANSIENT,
                            SQLITE_UTF8));
}

void Database::Bind(sqlite3_stmt* statement, int place,
                    const google::protobuf::MessageLite& value) {
  const std::string bytes = value.SerializeAsString();
  Check(sqlite3_bind_blob64(statement, place, bytes.data(), bytes.size(), SQLITE_TRANSIENT));
}

int Database::Changes() const { return ok() ? sqlite3_changes(connection_) : 0; }

void Database::Check(int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  const bool is_damage = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  status_.Update({is_damage ? absl::StatusCode::kDataLoss : absl::StatusCode::kUnavailable,
                  absl::StrCat(path_, ": ", sqlite3_errstr(code))});
}

}  // namespace ranktap::store
