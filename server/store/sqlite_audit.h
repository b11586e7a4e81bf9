// Finds which jobs are damaged in a corrupt SQLite file. The SQLite Database (sqlite.cc) calls it
// from RunAudit().
#pragma once

#include <sqlite3.h>

#include <set>
#include <string>

namespace ranktap::store {

// For a SQLite store that has failed an integrity check: the jobs whose rows cannot be read, or are
// not the same through an index as in their table. Either side may be the damaged one. It only
// reads, and with `jobs_alone` only the list of jobs.
std::set<std::string> FindDamagedJobs(sqlite3* connection, bool jobs_alone);

}  // namespace ranktap::store
