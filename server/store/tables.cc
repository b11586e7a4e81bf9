#include "server/store/tables.h"

#include "core/clock.h"

namespace ranktap::store {
namespace {

template <class Message>
std::vector<Message> All(Database::Rows&& rows) {
  std::vector<Message> messages;
  while (rows.Next()) messages.push_back(rows.Get<Message>(0));
  return messages;
}

template <class Message>
std::optional<Message> First(Database::Rows&& rows) {
  return rows.Next() ? std::optional(rows.Get<Message>(0)) : std::nullopt;
}

}  // namespace

JobPlace JobPlace::Of(const v1::Job& job) {
  return {absl::ToUnixNanos(FromProto(job.start_time())), job.id()};
}

// Each `record` is the message of ranktap.v1 that its comment names.
std::span<const char* const> Tables::Migrations() {
  static constexpr const char* kScripts[] = {R"sql(
    CREATE TABLE jobs (
      id TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL, run_id TEXT NOT NULL,
      scheduler_id TEXT NOT NULL, array_task_id TEXT NOT NULL, start_ns INTEGER NOT NULL,
      record BLOB NOT NULL);  -- Job
    CREATE INDEX jobs_by_start ON jobs (start_ns, id);
    CREATE INDEX jobs_by_name ON jobs (name, start_ns);
    CREATE INDEX jobs_by_scheduler ON jobs (scheduler_id);
    CREATE INDEX jobs_by_array_task ON jobs (array_task_id);
    CREATE INDEX jobs_by_run ON jobs (run_id, start_ns, id);
    CREATE TABLE paths (
      job TEXT NOT NULL, id INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Path
      PRIMARY KEY (job, id));
    CREATE TABLE ranks (
      job TEXT NOT NULL, rank INTEGER NOT NULL, revision INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Rank
      PRIMARY KEY (job, rank));
    CREATE TABLE snapshots (
      job TEXT NOT NULL, rank INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Snapshot
      PRIMARY KEY (job, rank));
    CREATE TABLE events (
      job TEXT NOT NULL, id INTEGER NOT NULL, time_ns INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Event
      PRIMARY KEY (job, id));
    CREATE INDEX events_by_time ON events (job, time_ns, id);
    CREATE TABLE nodes (
      job TEXT NOT NULL, node INTEGER NOT NULL, heard_ns INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Heartbeat
      PRIMARY KEY (job, node));
    CREATE TABLE diagnoses (
      job TEXT PRIMARY KEY,
      record BLOB NOT NULL);  -- Diagnosis
    CREATE TABLE counted (
      job TEXT NOT NULL, node INTEGER NOT NULL,
      first_period INTEGER NOT NULL, last_period INTEGER NOT NULL,
      PRIMARY KEY (job, node, first_period)) WITHOUT ROWID;
    CREATE TABLE windows (
      job TEXT NOT NULL, level INTEGER NOT NULL, step INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Window
      PRIMARY KEY (job, level, step));
  )sql",
                                             R"sql(
    CREATE TABLE inspections (
      serial INTEGER PRIMARY KEY, job TEXT NOT NULL, id INTEGER NOT NULL,
      kind INTEGER NOT NULL, cause INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Inspection
      UNIQUE (job, id));
    CREATE TABLE stacks (
      job TEXT NOT NULL, inspection INTEGER NOT NULL, node INTEGER NOT NULL,
      revision INTEGER NOT NULL, final_ranks INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Stacks
      PRIMARY KEY (job, inspection, node));
  )sql",
                                             R"sql(
    CREATE TABLE outlines (
      job TEXT NOT NULL, level INTEGER NOT NULL, step INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Outline
      PRIMARY KEY (job, level, step));
    CREATE TABLE vitals (
      job TEXT NOT NULL, level INTEGER NOT NULL, step INTEGER NOT NULL, block INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Table
      PRIMARY KEY (job, level, step, block));
  )sql"};
  return kScripts;
}

std::optional<v1::Job> Tables::GetJob(const std::string& id) {
  return First<v1::Job>(database_.Query("SELECT record FROM jobs WHERE id = ?", id));
}

void Tables::PutJob(const v1::Job& job) {
  const v1::Scheduler& scheduler = job.scheduler();
  const std::string array_task =
      scheduler.array_id().empty() ? "" : scheduler.array_id() + "_" + scheduler.array_task();
  database_.Execute(
      "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
      "ON CONFLICT (id) DO UPDATE SET start_ns = excluded.start_ns, record = excluded.record",
      job.id(), job.user(), job.name(), job.run_id(), scheduler.id(), array_task,
      JobPlace::Of(job).start_ns, job);
}

void Tables::DeleteJob(const std::string& id) {
  for (const char* sql :
       {"DELETE FROM jobs WHERE id = ?", "DELETE FROM paths WHERE job = ?",
        "DELETE FROM ranks WHERE job = ?", "DELETE FROM snapshots WHERE job = ?",
        "DELETE FROM events WHERE job = ?", "DELETE FROM nodes WHERE job = ?",
        "DELETE FROM diagnoses WHERE job = ?", "DELETE FROM counted WHERE job = ?",
        "DELETE FROM windows WHERE job = ?", "DELETE FROM inspections WHERE job = ?",
        "DELETE FROM stacks WHERE job = ?", "DELETE FROM outlines WHERE job = ?",
        "DELETE FROM vitals WHERE job = ?"})
    database_.Execute(sql, id);
}

std::vector<v1::Job> Tables::ListJobs(const JobPlace& after, const std::string& run_id, int limit) {
  if (run_id.empty()) {
    return All<v1::Job>(
        database_.Query("SELECT record FROM jobs WHERE (start_ns, id) < (?, ?) ORDER BY start_ns "
                        "DESC, id DESC LIMIT ?",
                        after.start_ns, after.id, limit));
  }
  return All<v1::Job>(
      database_.Query("SELECT record FROM jobs WHERE run_id = ? AND (start_ns, id) < (?, ?) "
                      "ORDER BY start_ns DESC, id DESC LIMIT ?",
                      run_id, after.start_ns, after.id, limit));
}

std::optional<v1::Job> Tables::NewestJobCalled(const std::string& name) {
  if (name.empty()) return std::nullopt;
  return First<v1::Job>(database_.Query(
      "SELECT record FROM jobs WHERE name = ?1 OR scheduler_id = ?1 OR array_task_id = ?1 "
      "ORDER BY start_ns DESC LIMIT 1",
      name));
}

std::vector<std::string> Tables::JobIdsStartingWith(const std::string& prefix, int limit) {
  std::vector<std::string> ids;
  // Ids are hexadecimal, so all sort before "g".
  auto rows = database_.Query(
      "SELECT id FROM jobs WHERE id >= ?1 AND id < ?1 || 'g' ORDER BY id LIMIT ?2", prefix, limit);
  while (rows.Next()) ids.push_back(rows.Text(0));
  return ids;
}

void Tables::AddPath(const std::string& job, const v1::Path& path) {
  database_.Execute("INSERT INTO paths VALUES (?, ?, ?) ON CONFLICT DO NOTHING", job, path.id(),
                    path);
}

Paths Tables::GetPaths(const std::string& job) {
  Paths paths;
  for (v1::Path& path :
       All<v1::Path>(database_.Query("SELECT record FROM paths WHERE job = ?", job))) {
    paths[path.id()].Swap(&path);
  }
  return paths;
}

bool Tables::PutSnapshot(const std::string& job, const v1::Snapshot& snapshot) {
  const int changed = database_.Execute(
      "INSERT INTO ranks VALUES (?, ?, ?, ?) ON CONFLICT (job, rank) DO UPDATE "
      "SET revision = excluded.revision, record = excluded.record WHERE excluded.revision > "
      "revision",
      job, snapshot.rank().rank(), snapshot.revision(), snapshot.rank());
  if (changed == 0) return false;
  database_.Execute(
      "INSERT INTO snapshots VALUES (?, ?, ?) ON CONFLICT (job, rank) DO UPDATE SET record = "
      "excluded.record",
      job, snapshot.rank().rank(), snapshot);
  return true;
}

std::vector<v1::Rank> Tables::ListRanks(const std::string& job, int first_rank, int limit) {
  return All<v1::Rank>(
      database_.Query("SELECT record FROM ranks WHERE job = ? AND rank >= ? ORDER BY rank LIMIT ?",
                      job, first_rank, limit));
}

std::vector<v1::Snapshot> Tables::ListSnapshots(const std::string& job, int first_rank, int limit) {
  return All<v1::Snapshot>(database_.Query(
      "SELECT record FROM snapshots WHERE job = ? AND rank >= ? ORDER BY rank LIMIT ?", job,
      first_rank, limit));
}

void Tables::PutEvent(const std::string& job, const v1::Event& event) {
  database_.Execute(
      "INSERT INTO events VALUES (?, ?, ?, ?) ON CONFLICT (job, id) DO UPDATE "
      "SET time_ns = excluded.time_ns, record = excluded.record WHERE excluded.time_ns < time_ns",
      job, event.id(), event.time_ns(), event);
}

std::vector<v1::Event> Tables::ListEvents(const std::string& job, int64_t first_time,
                                          int64_t first_id, int limit) {
  return All<v1::Event>(
      database_.Query("SELECT record FROM events WHERE job = ? AND (time_ns, id) >= (?, ?) ORDER "
                      "BY time_ns, id LIMIT ?",
                      job, first_time, first_id, limit));
}

void Tables::PutHeartbeat(const std::string& job, const Heard& heard) {
  database_.Execute(
      "INSERT INTO nodes VALUES (?, ?, ?, ?) ON CONFLICT (job, node) DO UPDATE "
      "SET heard_ns = excluded.heard_ns, record = excluded.record WHERE excluded.heard_ns >= "
      "heard_ns",
      job, heard.heartbeat.node(), absl::ToUnixNanos(heard.at), heard.heartbeat);
}

std::vector<Heard> Tables::ListHeartbeats(const std::string& job) {
  std::vector<Heard> all;
  auto rows = database_.Query("SELECT record, heard_ns FROM nodes WHERE job = ?", job);
  while (rows.Next())
    all.push_back({rows.Get<v1::Heartbeat>(0), absl::FromUnixNanos(rows.Integer(1))});
  return all;
}

v1::Diagnosis Tables::GetDiagnosis(const std::string& job) {
  return First<v1::Diagnosis>(database_.Query("SELECT record FROM diagnoses WHERE job = ?", job))
      .value_or(v1::Diagnosis());
}

void Tables::PutDiagnosis(const std::string& job, const v1::Diagnosis& diagnosis) {
  database_.Execute(
      "INSERT INTO diagnoses VALUES (?, ?) ON CONFLICT (job) DO UPDATE SET record = "
      "excluded.record",
      job, diagnosis);
}

void Tables::AddInspection(const std::string& job, const v1::Inspection& inspection) {
  const int kind = inspection.kind();
  const int cause = inspection.cause();
  if (database_.Execute(
          "INSERT INTO inspections VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", job,
          inspection.id(), kind, cause, inspection) == 0)
    return;
  if (database_.Execute(
          "DELETE FROM inspections WHERE serial IN (SELECT serial FROM inspections "
          "WHERE job = ? AND kind = ? AND cause = ? ORDER BY serial DESC LIMIT 1 OFFSET 32)",
          job, kind, cause) > 0)
    database_.Execute(
        "DELETE FROM stacks WHERE job = ?1 AND inspection NOT IN (SELECT id FROM inspections WHERE "
        "job = ?1)",
        job);
}

std::vector<v1::Inspection> Tables::ListInspections(const std::string& job) {
  std::vector<v1::Inspection> all;
  auto rows = database_.Query(
      "SELECT record, (SELECT sum(final_ranks) FROM stacks WHERE job = ?1 AND inspection = id) "
      "FROM inspections WHERE job = ?1 ORDER BY cause = ?2 DESC, serial DESC",
      job, int{v1::Inspection::WHOLE_RUN});
  while (rows.Next())
    all.emplace_back(rows.Get<v1::Inspection>(0))
        .set_answered_ranks(static_cast<int>(rows.Integer(1)));
  return all;
}

void Tables::PutStacks(const std::string& job, const v1::Stacks& stacks) {
  AddInspection(job, stacks.inspection());
  database_.Execute(
      "INSERT INTO stacks VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (job, inspection, node) DO UPDATE "
      "SET revision = excluded.revision, final_ranks = excluded.final_ranks, record = "
      "excluded.record "
      "WHERE excluded.revision > revision",
      job, stacks.inspection().id(), stacks.node(), stacks.revision(),
      stacks.is_final() ? stacks.ranks_size() : 0, stacks);
}

std::vector<v1::Stacks> Tables::ListStacks(const std::string& job, uint64_t inspection,
                                           int64_t first_node, int limit) {
  return All<v1::Stacks>(
      database_.Query("SELECT record FROM stacks WHERE job = ? AND inspection = ? AND node >= ? "
                      "ORDER BY node LIMIT ?",
                      job, inspection, first_node, limit));
}

bool Tables::IsCounted(const std::string& job, uint64_t node, int64_t first, int64_t last) {
  // A node's spans never overlap, so only the latest that starts in time can reach `first`.
  auto rows = database_.Query(
      "SELECT last_period FROM counted WHERE job = ? AND node = ? AND first_period <= ? "
      "ORDER BY first_period DESC LIMIT 1",
      job, node, last);
  return rows.Next() && rows.Integer(0) >= first;
}

// Joins the span to its neighbours, so that a node without gaps has one row.
void Tables::MarkCounted(const std::string& job, uint64_t node, int64_t first, int64_t last) {
  if (auto next = database_.Query("DELETE FROM counted WHERE job = ? AND node = ? AND first_period "
                                  "= ? RETURNING last_period",
                                  job, node, last + 1);
      next.Next()) {
    last = next.Integer(0);
  }
  const int extended = database_.Execute(
      "UPDATE counted SET last_period = ? WHERE job = ? AND node = ? AND last_period = ?", last,
      job, node, first - 1);
  if (extended == 0)
    database_.Execute("INSERT INTO counted VALUES (?, ?, ?, ?)", job, node, first, last);
}

std::vector<v1::ArchivePart::Counted> Tables::ListCounted(const std::string& job) {
  std::vector<v1::ArchivePart::Counted> all;
  auto rows =
      database_.Query("SELECT node, first_period, last_period FROM counted WHERE job = ?", job);
  while (rows.Next()) {
    v1::ArchivePart::Counted& span = all.emplace_back();
    span.set_node(rows.Integer(0));
    span.set_first_period(rows.Integer(1));
    span.set_last_period(rows.Integer(2));
  }
  return all;
}

void Tables::PutStep(const std::string& job, int level, int64_t step, const StoredStep& parts) {
  database_.Execute(
      "INSERT INTO windows VALUES (?, ?, ?, ?) "
      "ON CONFLICT (job, level, step) DO UPDATE SET record = excluded.record",
      job, level, step, parts.window);
  database_.Execute(
      "INSERT INTO outlines VALUES (?, ?, ?, ?) "
      "ON CONFLICT (job, level, step) DO UPDATE SET record = excluded.record",
      job, level, step, parts.outline);
  for (const auto& [block, vitals] : parts.blocks) {
    database_.Execute(
        "INSERT INTO vitals VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT (job, level, step, block) DO UPDATE SET record = excluded.record",
        job, level, step, block, vitals);
  }
  if (step < kStepsKept) return;
  for (const char* sql : {"DELETE FROM windows WHERE job = ? AND level = ? AND step <= ?",
                          "DELETE FROM outlines WHERE job = ? AND level = ? AND step <= ?",
                          "DELETE FROM vitals WHERE job = ? AND level = ? AND step <= ?"})
    database_.Execute(sql, job, level, step - kStepsKept);
}

std::vector<int64_t> Tables::ListSteps(const std::string& job, int level, int64_t first,
                                       int64_t end) {
  std::vector<int64_t> steps;
  auto rows = database_.Query(
      "SELECT step FROM windows WHERE job = ? AND level = ? AND step >= ? AND step < ? "
      "ORDER BY step",
      job, level, first, end);
  while (rows.Next()) steps.push_back(rows.Integer(0));
  return steps;
}

std::optional<v1::Window> Tables::GetWindow(const std::string& job, int level, int64_t step) {
  return First<v1::Window>(database_.Query(
      "SELECT record FROM windows WHERE job = ? AND level = ? AND step = ?", job, level, step));
}

std::optional<v1::Outline> Tables::GetOutline(const std::string& job, int level, int64_t step) {
  return First<v1::Outline>(database_.Query(
      "SELECT record FROM outlines WHERE job = ? AND level = ? AND step = ?", job, level, step));
}

std::vector<v1::Table> Tables::ListVitals(const std::string& job, int level, int64_t step,
                                          int first_block, int last_block) {
  return All<v1::Table>(
      database_.Query("SELECT record FROM vitals WHERE job = ? AND level = ? AND step = ? "
                      "AND block BETWEEN ? AND ? ORDER BY block",
                      job, level, step, first_block, last_block));
}

}  // namespace ranktap::store
