#include "server/store/schema.h"

namespace ranktap::store {

// Each `record` is the message of ranktap.v1 that its comment names.
std::span<const char* const> Migrations() {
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
    CREATE INDEX jobs_by_owner ON jobs (owner, start_ns, id);
    CREATE TABLE unexamined (job TEXT PRIMARY KEY, changes INTEGER NOT NULL);
    CREATE TABLE tokens (
      hash TEXT PRIMARY KEY,
      record BLOB NOT NULL);  -- Token
    CREATE TABLE collectors (
      id TEXT PRIMARY KEY, heard_ns INTEGER NOT NULL,
      record BLOB NOT NULL);  -- Collector, without its token
    CREATE TABLE commands (
      serial INTEGER PRIMARY KEY AUTOINCREMENT, sender TEXT NOT NULL, job TEXT NOT NULL,
      time_ns INTEGER NOT NULL,
      record BLOB NOT NULL);  -- Command
  )sql",
                                             // From here on, each new record has a seal.
                                             R"sql(
    CREATE TABLE folded_paths (
      job TEXT NOT NULL, id INTEGER NOT NULL, target INTEGER NOT NULL,
      PRIMARY KEY (job, id)) WITHOUT ROWID;
  )sql",
                                             R"sql(
    CREATE TABLE blocks (
      job TEXT NOT NULL, block INTEGER NOT NULL, part INTEGER NOT NULL,
      record BLOB NOT NULL,  -- Block
      PRIMARY KEY (job, part, block));
    CREATE TABLE stale_blocks (
      job TEXT NOT NULL, block INTEGER NOT NULL, changes INTEGER NOT NULL,
      since_ns INTEGER NOT NULL,
      PRIMARY KEY (job, block)) WITHOUT ROWID;
    CREATE TABLE unended (job TEXT PRIMARY KEY);
    INSERT INTO stale_blocks
      SELECT job, rank / 256, 256, 0 FROM ranks WHERE rank >= 256 GROUP BY job, rank / 256;
  )sql"};
  return kScripts;
}

}  // namespace ranktap::store
