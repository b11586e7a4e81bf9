#include "server/store/sqlite_audit.h"

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/model/hash.h"

namespace ranktap::store {
namespace {

using Row = std::vector<std::string>;
using Digests = std::map<std::string, uint64_t>;  // Of all a job's rows, in any order; by its id.

bool ForEachRow(sqlite3* connection, const std::string& sql,
                absl::FunctionRef<void(const Row&)> visit) {
  const auto take = [](void* visitor, int columns, char** values, char** /*names*/) {
    Row row;
    for (int i = 0; i < columns; ++i) row.emplace_back(values[i] == nullptr ? "" : values[i]);
    (*static_cast<decltype(visit)*>(visitor))(row);
    return 0;
  };
  return sqlite3_exec(connection, sql.c_str(), take, &visit, nullptr) == SQLITE_OK;
}

// The query gives the job first. Nothing if it fails.
std::optional<Digests> DigestsOf(sqlite3* connection, const std::string& sql) {
  Digests digests;
  const bool is_whole = ForEachRow(connection, sql, [&](const Row& row) {
    uint64_t digest = 0;
    for (const std::string& value : row) digest = Mix(digest, Hash(value));
    digests[row[0]] += digest;
  });
  return is_whole ? std::optional(std::move(digests)) : std::nullopt;
}

}  // namespace

std::set<std::string> FindDamagedJobs(sqlite3* connection, bool jobs_alone) {
  std::vector<Row> indexes;
  ForEachRow(connection,
             "SELECT name, tbl_name FROM sqlite_master WHERE type = 'index' AND "
             "tbl_name NOT IN ('tokens', 'collectors', 'unexamined')",
             [&](const Row& row) { indexes.push_back(row); });
  std::set<std::string> jobs;
  ForEachRow(connection, "SELECT id FROM jobs NOT INDEXED UNION ALL SELECT id FROM jobs",
             [&](const Row& row) { jobs.insert(row[0]); });

  std::set<std::string> damaged;
  for (const Row& index : indexes) {
    const bool is_of_jobs = index[1] == "jobs";
    if (jobs_alone && !is_of_jobs) continue;
    const std::string select =
        absl::StrCat("SELECT ", is_of_jobs ? "id" : "job", ", rowid, * FROM ", index[1]);
    const std::string by_index = absl::StrCat(select, " INDEXED BY ", index[0]);
    // If the table cannot be read to its end, its index is sound and each job speaks for itself.
    std::optional<Digests> expected = DigestsOf(connection, select + " NOT INDEXED");
    std::optional<Digests> found = is_of_jobs ? DigestsOf(connection, by_index) : std::nullopt;
    for (const std::string& job : jobs) {
      if (!is_of_jobs)  // As queries do it.
        found = DigestsOf(connection, absl::StrCat(by_index, " WHERE job = CAST(x'",
                                                   absl::BytesToHexString(job), "' AS TEXT)"));
      if (!found || (expected && (*found)[job] != (*expected)[job])) damaged.insert(job);
    }
  }
  return damaged;
}

}  // namespace ranktap::store
