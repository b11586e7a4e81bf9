#include "server/store/tables.h"

#include "absl/strings/str_cat.h"
#include "core/os/clock.h"
#include "core/text/text.h"

namespace ranktap::store {
namespace {

// As much of a name as an index takes.
std::string Indexed(const std::string& name) { return name.substr(0, 1000); }

std::optional<v1::Job> FirstOf(std::vector<v1::Job> jobs) {
  return jobs.empty() ? std::nullopt : std::optional(std::move(jobs.front()));
}

// The observed start of a job may be dated a moment after the measured job that superseded it.
std::optional<v1::Job> FirstNotSuperseded(auto list_after) {
  std::optional<v1::Job> job = FirstOf(list_after(JobPlace()));
  while (job && job->is_superseded()) job = FirstOf(list_after(JobPlace::Of(*job)));
  return job;
}

}  // namespace

void MarkDamaged(v1::Job& job, const std::string& damage) {
  job.set_damage(ValidUtf8(damage));
  job.set_verdict("Damaged: what the store holds of it cannot be read.");
  if (job.state() == v1::Job::RUNNING || job.state() == v1::Job::STATE_UNSPECIFIED)
    job.set_state(v1::Job::LOST);
}

void MarkBeingImported(v1::Job& job, const std::string& work_id) {
  MarkDamaged(job, absl::StrCat("job ", job.id(),
                                " is being imported; if that was cut short, import it again"));
  job.set_verdict("Being imported, unless that was cut short.");
  job.set_work_id(work_id);
}

void MarkBeingRemoved(v1::Job& job, const std::string& work_id) {
  MarkDamaged(
      job, absl::StrCat("job ", job.id(), " is being removed; if that was cut short, `ranktap rm ",
                        job.id(), "` does the rest"));
  job.set_verdict("Being removed, unless that was cut short.");
  job.set_work_id(work_id);
}

JobPlace JobPlace::Of(const v1::Job& job) {
  return {absl::ToUnixNanos(FromProto(job.start_time())), job.id()};
}

// A job whose own record is damaged is still listed, so that it can be removed.
#define RANKTAP_SELECT_JOBS "SELECT record, id, owner, name, start_ns FROM jobs "

std::vector<v1::Job> Tables::JobsIn(std::unique_ptr<Database::Rows> rows) const {
  std::vector<v1::Job> jobs;
  while (rows->Next()) {
    v1::Job& job = jobs.emplace_back();
    const std::string id = ValidUtf8(rows->Bytes(1));
    if (rows->TryParse(0, job) && job.id() == id) {
      if (std::ranges::binary_search(damaged_, id))
        MarkDamaged(job,
                    absl::StrCat(database_.name(), ": job ", id, " is in a damaged part of it"));
      continue;
    }
    job.Clear();
    job.set_id(id);
    job.set_user(ValidUtf8(rows->Bytes(2)));
    job.set_name(ValidUtf8(rows->Bytes(3)));
    *job.mutable_start_time() = ToProto(absl::FromUnixNanos(rows->Integer(4)));
    MarkDamaged(job, database_.name() + ": " + DamageTo(id, "its description"));
  }
  return jobs;
}

std::optional<v1::Job> Tables::GetJob(const std::string& id) {
  std::optional<v1::Job> job =
      FirstOf(JobsIn(database_.Query(RANKTAP_SELECT_JOBS "WHERE id = ?", id)));
  return job && scope_.Holds(*job) ? job : std::nullopt;
}

bool Tables::IsTaken(const std::string& id) {
  return !GetJob(id) && database_.Number("SELECT count(*) FROM jobs WHERE id = ?", id) > 0;
}

void Tables::PutJob(const v1::Job& job) {
  const v1::Scheduler& scheduler = job.scheduler();
  // What else people call the batch job: an id of PBS without its server, or its place in an array.
  const size_t dot = scheduler.id().find('.');
  const std::string array_task = dot != std::string::npos ? scheduler.id().substr(0, dot)
                                 : scheduler.array_id().empty()
                                     ? ""
                                     : scheduler.array_id() + "_" + scheduler.array_task();
  database_.Execute(
      "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
      "ON CONFLICT (id) DO UPDATE SET start_ns = excluded.start_ns, record = excluded.record",
      job.id(), Indexed(job.user()), Indexed(job.name()), Indexed(job.run_id()),
      Indexed(scheduler.id()), Indexed(array_task), JobPlace::Of(job).start_ns, job);
  database_.Execute(job.state() == v1::Job::RUNNING
                        ? "INSERT INTO unended VALUES (?) ON CONFLICT (job) DO NOTHING"
                        : "DELETE FROM unended WHERE job = ?",
                    job.id());
}

void Tables::DeleteJob(const std::string& id) {
#define RANKTAP_DELETE(table) "DELETE FROM " #table " WHERE job = ?",
  for (const char* sql :
       {"DELETE FROM jobs WHERE id = ?",
        RANKTAP_EACH_JOB_TABLE(RANKTAP_DELETE) RANKTAP_EACH_JOB_LIST(RANKTAP_DELETE)})
    database_.Execute(sql, id);
#undef RANKTAP_DELETE
  // Or they would open whatever job comes to have this id.
  for (const v1::Token& token : registry().ListTokens()) {
    if (token.job() == id) registry().DeleteToken(token.id());
  }
}

bool Tables::DeleteSomeOf(const std::string& job) {
#define RANKTAP_DELETE(table) \
  "DELETE FROM " #table " WHERE rowid IN (SELECT rowid FROM " #table " WHERE job = ? LIMIT 64)",
  return std::ranges::any_of(std::array{RANKTAP_EACH_JOB_TABLE(RANKTAP_DELETE)},
                             [&](const char* sql) { return database_.Execute(sql, job) > 0; });
#undef RANKTAP_DELETE
}

// In these, ?1 and ?2 are the scope.
std::vector<v1::Job> Tables::ListJobs(const JobPlace& after, const std::string& run_id, int limit) {
#define RANKTAP_LIST(condition)                                                          \
  RANKTAP_SELECT_JOBS                                                                    \
  "WHERE " condition                                                                     \
  " AND (start_ns, id) < (?4, ?5) AND (?1 = '' OR owner = ?1) AND (?2 = '' OR id = ?2) " \
  "AND (?3 = '' OR run_id = ?3) ORDER BY start_ns DESC, id DESC LIMIT ?6"
  // The first condition chooses the index.
  const char* sql = !scope_.job.empty()     ? RANKTAP_LIST("id = ?2")
                    : !run_id.empty()       ? RANKTAP_LIST("run_id = ?3")
                    : !scope_.owner.empty() ? RANKTAP_LIST("owner = ?1")
                                            : RANKTAP_LIST("1 = 1");
#undef RANKTAP_LIST
  return JobsIn(database_.Query(sql, scope_.owner, scope_.job, Indexed(run_id), after.start_ns,
                                after.id, limit));
}

// A cross join keeps its order, so that the few jobs are found first.
std::vector<v1::Job> Tables::ListUnendedJobs(const JobPlace& after, int limit) {
  return JobsIn(database_.Query(
      "SELECT record, id, owner, name, start_ns FROM unended CROSS JOIN jobs WHERE id = job "
      "AND (start_ns, id) < (?3, ?4) AND (?1 = '' OR owner = ?1) AND (?2 = '' OR id = ?2) "
      "ORDER BY start_ns DESC, id DESC LIMIT ?5",
      scope_.owner, scope_.job, after.start_ns, after.id, limit));
}

std::optional<v1::Job> Tables::NewestJob() {
  return FirstNotSuperseded([&](const JobPlace& after) { return ListJobs(after, "", 1); });
}

std::optional<v1::Job> Tables::NewestJobCalled(const std::string& name) {
  if (name.empty()) return std::nullopt;
  return FirstNotSuperseded([&](const JobPlace& after) {
    return JobsIn(
        database_.Query(RANKTAP_SELECT_JOBS "WHERE (name = ?3 OR scheduler_id = ?3 OR "
                                            "array_task_id = ?3) AND (start_ns, id) < (?4, ?5) "
                                            "AND (?1 = '' OR owner = ?1) AND (?2 = '' OR id = ?2) "
                                            "ORDER BY start_ns DESC, id DESC LIMIT 1",
                        scope_.owner, scope_.job, Indexed(name), after.start_ns, after.id));
  });
}

std::vector<std::string> Tables::JobIdsStartingWith(const std::string& prefix, int limit) {
  std::vector<std::string> ids;
  // Ids are hexadecimal, so all sort before "g".
  const auto rows = database_.Query(
      "SELECT id FROM jobs WHERE id >= ?3 AND id < ?4 "
      "AND (?1 = '' OR owner = ?1) AND (?2 = '' OR id = ?2) ORDER BY id LIMIT ?5",
      scope_.owner, scope_.job, prefix, prefix + "g", limit);
  while (rows->Next()) ids.emplace_back(rows->Bytes(0));
  return ids;
}

std::vector<v1::Job> Tables::ListOldestJobs(const JobPlace& after, int limit) {
  return JobsIn(database_.Query(RANKTAP_SELECT_JOBS
                                "WHERE (start_ns, id) > (?, ?) ORDER BY start_ns, id LIMIT ?",
                                after.start_ns, after.id, limit));
}

uint64_t Tables::SizeOf(const std::string& job) {
#define RANKTAP_PART(table) " UNION ALL SELECT length(record) FROM " #table " WHERE job = ?1"
  return database_.Number(
      "SELECT CAST(sum(bytes) AS BIGINT) FROM ("
      "SELECT length(record) AS bytes FROM jobs WHERE id = ?1" RANKTAP_EACH_JOB_TABLE(
          RANKTAP_PART) ") AS parts",
      job);
#undef RANKTAP_PART
}

void Tables::MarkUnexamined(const std::string& job) {
  database_.Execute(
      "INSERT INTO unexamined VALUES (?, 1) "
      "ON CONFLICT (job) DO UPDATE SET changes = unexamined.changes + 1",
      job);
}

int64_t Tables::CountUnexamined(const std::string& job) {
  return database_.Number("SELECT coalesce(max(changes), 0) FROM unexamined WHERE job = ?", job);
}

std::vector<std::string> Tables::ListUnexamined() {
  std::vector<std::string> jobs;
  for (const auto rows = database_.Query("SELECT job FROM unexamined"); rows->Next();)
    jobs.emplace_back(rows->Bytes(0));
  return jobs;
}

void Tables::MarkExamined(const std::string& job, int64_t changes) {
  database_.Execute("DELETE FROM unexamined WHERE job = ? AND changes = ?", job, changes);
}

bool Tables::AddPath(const std::string& job, const v1::Path& path) {
  return database_.Execute("INSERT INTO paths VALUES (?, ?, ?) ON CONFLICT DO NOTHING", job,
                           path.id(), path) > 0;
}

int64_t Tables::CountPaths(const std::string& job) {
  return database_.Number("SELECT count(*) FROM paths WHERE job = ?", job);
}

Paths Tables::GetPaths(const std::string& job) {
  Paths paths;
  for (v1::Path& path :
       All<v1::Path>(database_.QueryJob("SELECT record FROM paths WHERE job = ?", job))) {
    paths[path.id()].Swap(&path);
  }
  return paths;
}

std::optional<v1::Path> Tables::GetPath(const std::string& job, uint64_t id) {
  return First<v1::Path>(
      database_.QueryJob("SELECT record FROM paths WHERE job = ? AND id = ?", job, id));
}

void Tables::PutFold(const std::string& job, uint64_t id, uint64_t target) {
  database_.Execute("INSERT INTO folded_paths VALUES (?, ?, ?) ON CONFLICT DO NOTHING", job, id,
                    target);
}

std::optional<uint64_t> Tables::GetFold(const std::string& job, uint64_t id) {
  const auto rows =
      database_.Query("SELECT target FROM folded_paths WHERE job = ? AND id = ?", job, id);
  return rows->Next() ? std::optional<uint64_t>(rows->Integer(0)) : std::nullopt;
}

void Tables::NoteChanged(const std::string& job, int rank) {
  if (rank >= kRanksPerBlock) changed_ranks_[{job, rank / kRanksPerBlock}].push_back(rank);
}

bool Tables::PutSnapshot(const std::string& job, const v1::Snapshot& snapshot) {
  const int changed = database_.Execute(
      "INSERT INTO ranks VALUES (?, ?, ?, ?) ON CONFLICT (job, rank) DO UPDATE "
      "SET revision = excluded.revision, record = excluded.record "
      "WHERE excluded.revision > ranks.revision",
      job, snapshot.rank().rank(), snapshot.revision(), snapshot.rank());
  if (changed == 0) return false;
  NoteChanged(job, snapshot.rank().rank());
  database_.Execute(
      "INSERT INTO snapshots VALUES (?, ?, ?) ON CONFLICT (job, rank) DO UPDATE SET record = "
      "excluded.record",
      job, snapshot.rank().rank(), snapshot);
  return true;
}

void Tables::AmendRank(const std::string& job, const v1::Rank& rank) {
  std::vector<v1::Snapshot> stored = ListSnapshots(job, rank.rank(), 1);
  if (stored.empty() || FromProto(stored[0].rank().read_time()) != FromProto(rank.read_time()))
    return;
  v1::Rank& amended = *stored[0].mutable_rank();
  const v1::Rank before = std::exchange(amended, rank);
  *amended.mutable_totals() = before.totals();
  NoteChanged(job, rank.rank());
  database_.Execute("UPDATE ranks SET record = ? WHERE job = ? AND rank = ?", amended, job,
                    rank.rank());
  database_.Execute("UPDATE snapshots SET record = ? WHERE job = ? AND rank = ?", stored[0], job,
                    rank.rank());
}

std::vector<v1::Rank> Tables::ListRanks(const std::string& job, int first_rank, int limit) {
  return All<v1::Rank>(database_.QueryJob(
      "SELECT record FROM ranks WHERE job = ? AND rank >= ? ORDER BY rank LIMIT ?", job, first_rank,
      limit));
}

void Tables::ForEachRank(const std::string& job, int first_rank, int last_rank,
                         absl::FunctionRef<void(const v1::Rank&)> visit) {
  const auto rows = database_.QueryJob(
      "SELECT record FROM ranks WHERE job = ? AND rank BETWEEN ? AND ? ORDER BY rank", job,
      first_rank, last_rank);
  std::vector<char> block(16 << 10);
  for (google::protobuf::Arena arena(block.data(), block.size()); rows->Next(); arena.Reset()) {
    auto& rank = *google::protobuf::Arena::CreateMessage<v1::Rank>(&arena);
    rows->Parse(0, rank);
    visit(rank);
  }
}

std::vector<v1::Snapshot> Tables::ListSnapshots(const std::string& job, int first_rank, int limit) {
  return All<v1::Snapshot>(database_.QueryJob(
      "SELECT record FROM snapshots WHERE job = ? AND rank >= ? ORDER BY rank LIMIT ?", job,
      first_rank, limit));
}

void Tables::PutEvent(const std::string& job, const v1::Event& event) {
  database_.Execute(
      "INSERT INTO events VALUES (?, ?, ?, ?) ON CONFLICT (job, id) DO UPDATE "
      "SET time_ns = excluded.time_ns, record = excluded.record "
      "WHERE excluded.time_ns < events.time_ns",
      job, event.id(), event.time_ns(), event);
}

std::vector<v1::Event> Tables::ListEvents(const std::string& job, int64_t first_time,
                                          int64_t first_id, int limit) {
  return All<v1::Event>(database_.QueryJob(
      "SELECT record FROM events WHERE job = ? AND (time_ns, id) >= (?, ?) ORDER "
      "BY time_ns, id LIMIT ?",
      job, first_time, first_id, limit));
}

void Tables::PutHeartbeat(const std::string& job, const Heard& heard) {
  database_.Execute(
      "INSERT INTO nodes VALUES (?, ?, ?, ?) ON CONFLICT (job, node) DO UPDATE "
      "SET heard_ns = excluded.heard_ns, record = excluded.record "
      "WHERE excluded.heard_ns >= nodes.heard_ns",
      job, heard.heartbeat.node(), absl::ToUnixNanos(heard.at), heard.heartbeat);
}

std::vector<Heard> Tables::ListHeartbeats(const std::string& job) {
  std::vector<Heard> all;
  auto rows = database_.QueryJob("SELECT record, heard_ns FROM nodes WHERE job = ?", job);
  while (rows->Next())
    all.push_back({rows->Get<v1::Heartbeat>(0), absl::FromUnixNanos(rows->Integer(1))});
  return all;
}

v1::Diagnosis Tables::GetDiagnosis(const std::string& job) {
  return First<v1::Diagnosis>(database_.QueryJob("SELECT record FROM diagnoses WHERE job = ?", job))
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
          "INSERT INTO inspections (job, id, kind, cause, record) VALUES (?, ?, ?, ?, ?) "
          "ON CONFLICT DO NOTHING",
          job, inspection.id(), kind, cause, inspection) == 0)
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
  auto rows = database_.QueryJob(
      "SELECT record, (SELECT CAST(sum(final_ranks) AS BIGINT) FROM stacks "
      "WHERE job = ?1 AND inspection = id) "
      "FROM inspections WHERE job = ?1 ORDER BY cause = ?2 DESC, serial DESC",
      job, int{v1::Inspection::WHOLE_RUN});
  while (rows->Next())
    all.emplace_back(rows->Get<v1::Inspection>(0))
        .set_answered_ranks(static_cast<int>(rows->Integer(1)));
  return all;
}

void Tables::PutStacks(const std::string& job, const v1::Stacks& stacks) {
  AddInspection(job, stacks.inspection());
  database_.Execute(
      "INSERT INTO stacks VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (job, inspection, node) DO UPDATE "
      "SET revision = excluded.revision, final_ranks = excluded.final_ranks, record = "
      "excluded.record "
      "WHERE excluded.revision > stacks.revision",
      job, stacks.inspection().id(), stacks.node(), stacks.revision(),
      stacks.is_final() ? stacks.ranks_size() : 0, stacks);
}

std::vector<v1::Stacks> Tables::ListStacks(const std::string& job, uint64_t inspection,
                                           int64_t first_node, int limit) {
  return All<v1::Stacks>(
      database_.QueryJob("SELECT record FROM stacks WHERE job = ? AND inspection = ? AND node >= ? "
                         "ORDER BY node LIMIT ?",
                         job, inspection, first_node, limit));
}

bool Tables::IsCounted(const std::string& job, uint64_t node, int64_t first, int64_t last) {
  // A node's spans never overlap, so only the latest that starts in time can reach `first`.
  auto rows = database_.Query(
      "SELECT last_period FROM counted WHERE job = ? AND node = ? AND first_period <= ? "
      "ORDER BY first_period DESC LIMIT 1",
      job, node, last);
  return rows->Next() && rows->Integer(0) >= first;
}

// Joins the span to its neighbours, so that a node without gaps has one row.
void Tables::MarkCounted(const std::string& job, uint64_t node, int64_t first, int64_t last) {
  if (const int64_t beyond = database_.Number(
          "SELECT last_period FROM counted WHERE job = ? AND node = ? AND first_period = ?", job,
          node, last + 1)) {
    database_.Execute("DELETE FROM counted WHERE job = ? AND node = ? AND first_period = ?", job,
                      node, last + 1);
    last = beyond;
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
  while (rows->Next()) {
    v1::ArchivePart::Counted& span = all.emplace_back();
    span.set_node(rows->Integer(0));
    span.set_first_period(rows->Integer(1));
    span.set_last_period(rows->Integer(2));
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
}

void Tables::DeleteSteps(const std::string& job, int level, int64_t first, int64_t end) {
  for (const char* sql :
       {"DELETE FROM windows WHERE job = ? AND level = ? AND step >= ? AND step < ?",
        "DELETE FROM outlines WHERE job = ? AND level = ? AND step >= ? AND step < ?",
        "DELETE FROM vitals WHERE job = ? AND level = ? AND step >= ? AND step < ?"})
    database_.Execute(sql, job, level, first, end);
}

std::vector<int64_t> Tables::ListSteps(const std::string& job, int level, int64_t first,
                                       int64_t end) {
  std::vector<int64_t> steps;
  auto rows = database_.Query(
      "SELECT step FROM windows WHERE job = ? AND level = ? AND step >= ? AND step < ? "
      "ORDER BY step",
      job, level, first, end);
  while (rows->Next()) steps.push_back(rows->Integer(0));
  return steps;
}

std::optional<v1::Window> Tables::GetWindow(const std::string& job, int level, int64_t step) {
  return First<v1::Window>(database_.QueryJob(
      "SELECT record FROM windows WHERE job = ? AND level = ? AND step = ?", job, level, step));
}

std::optional<v1::Outline> Tables::GetOutline(const std::string& job, int level, int64_t step) {
  return First<v1::Outline>(database_.QueryJob(
      "SELECT record FROM outlines WHERE job = ? AND level = ? AND step = ?", job, level, step));
}

std::vector<v1::Table> Tables::ListVitals(const std::string& job, int level, int64_t step,
                                          int first_block, int last_block) {
  return All<v1::Table>(
      database_.QueryJob("SELECT record FROM vitals WHERE job = ? AND level = ? AND step = ? "
                         "AND block BETWEEN ? AND ? ORDER BY block",
                         job, level, step, first_block, last_block));
}

}  // namespace ranktap::store
