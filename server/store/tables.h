// Reads and writes a job's records in the store's tables. Ingest, diagnosis and queries are given a
// Tables for the length of one transaction, by Store::Transact() or Store::Read().
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "ranktap/v1/archive.pb.h"
#include "ranktap/v1/ingest.pb.h"
#include "ranktap/v1/store.pb.h"
#include "server/store/registry.h"

namespace ranktap::store {

// A job's paths, by id.
using Paths = absl::flat_hash_map<uint64_t, v1::Path>;

// A step of the history, in parts, so that a query reads only what it shows. See steps.h.
struct StoredStep {
  v1::Window window;  // With one row of vitals, their sum.
  v1::Outline outline;
  std::map<int, v1::Table> blocks;  // The vitals of consecutive ranks.
};

// What is kept for each block of a job's ranks, in a v1::Block. The first block is never kept,
// since it is quick to read rank by rank; so most jobs have none.
inline constexpr int kRanksPerBlock = 256;
enum class BlockPart : uint8_t {
  // These follow each change of a rank at once. See rosters.h.
  kBriefs,
  kDetails,
  kVitals,
  // These are merged from the ranks' snapshots, a little later. See server/totals/parts.h.
  kRows,
  kNames,
  kLoads,
  kPairs,
  kPeerRows,  // Never kept.
};

// A block whose merged parts are behind its snapshots.
struct StaleBlock {
  // A large job's running ranks send their snapshots in turn, over an hour or so. To merge a block
  // again for each would cost far more than taking them in, so it may wait for this many.
  static constexpr int kDueChanges = kRanksPerBlock / 8;
  // From this many on, a query does not trust it. There is room between the two, because all of a
  // job's blocks come due at about the same time.
  static constexpr int kUrgentChanges = kRanksPerBlock / 2;

  std::string job;
  int block = 0;
  int64_t changes = 0;
  int64_t since_ns = 0;  // By the collector's clock.
};

// A node's latest heartbeat, and when it came, by the collector's clock.
struct Heard {
  v1::Heartbeat heartbeat;
  absl::Time at;
};

// Where a job stands in the list of jobs. By default, before all.
struct JobPlace {
  static JobPlace Of(const v1::Job& job);

  int64_t start_ns = INT64_MAX;
  std::string id;
};

// The jobs that someone may see. By default, all.
struct Scope {
  bool Holds(const v1::Job& it) const {
    return (owner.empty() || it.user() == owner) && (job.empty() || it.id() == job);
  }

  std::string owner;
  std::string job;
};

// From now on it can only be listed and removed. `damage` says why.
void MarkDamaged(v1::Job& job, const std::string& damage);

// The same until an import or a removal, which `work_id` stands for, has come to its end.
void MarkBeingImported(v1::Job& job, const std::string& work_id);
void MarkBeingRemoved(v1::Job& job, const std::string& work_id);

// The SQL on jobs. It is reached through a Store, which reports any failure. Only jobs in its scope
// are found; whoever has found one may read all of it.
class Tables {
 public:
  // `damaged` are jobs that are known to be so, in a store that can no longer be written to say it.
  explicit Tables(Database& database, Scope scope = {}, std::span<const std::string> damaged = {})
      : database_(database), scope_(std::move(scope)), damaged_(damaged) {}

  const Scope& scope() const { return scope_; }
  Registry registry() { return Registry(database_); }

  std::optional<v1::Job> GetJob(const std::string& id);
  // Whether a job outside the scope has this id.
  bool IsTaken(const std::string& id);
  void PutJob(const v1::Job& job);
  // From every table.
  void DeleteJob(const std::string& id);
  // A few of its records, but not its own. False if it had none left that are worth it.
  bool DeleteSomeOf(const std::string& job);
  // Newest first. An empty `run_id` takes all.
  std::vector<v1::Job> ListJobs(const JobPlace& after, const std::string& run_id, int limit);
  // The same, of those that ran when they were last heard.
  std::vector<v1::Job> ListUnendedJobs(const JobPlace& after, int limit);
  // These two pass over superseded jobs.
  std::optional<v1::Job> NewestJob();
  // By its own name, its scheduler's id, or ARRAY_TASK as Slurm writes it.
  std::optional<v1::Job> NewestJobCalled(const std::string& name);
  std::vector<std::string> JobIdsStartingWith(const std::string& prefix, int limit);

  // Of any scope.
  std::vector<v1::Job> ListOldestJobs(const JobPlace& after, int limit);

  // Roughly what a job takes, and what the whole store does.
  uint64_t SizeOf(const std::string& job);
  uint64_t Size() { return database_.Size(); }

  // Jobs that await the examiner, each with a count of its changes. A job that has changed again
  // stays marked.
  void MarkUnexamined(const std::string& job);
  int64_t CountUnexamined(const std::string& job);
  std::vector<std::string> ListUnexamined();
  void MarkExamined(const std::string& job, int64_t changes);

  // False if it was there.
  bool AddPath(const std::string& job, const v1::Path& path);
  int64_t CountPaths(const std::string& job);
  Paths GetPaths(const std::string& job);
  std::optional<v1::Path> GetPath(const std::string& job, uint64_t id);
  // For a path past the job's cap, the one that stands for it; zero if its rows are left out.
  void PutFold(const std::string& job, uint64_t id, uint64_t target);
  std::optional<uint64_t> GetFold(const std::string& job, uint64_t id);

  // False if the rank has a snapshot that is as new.
  bool PutSnapshot(const std::string& job, const v1::Snapshot& snapshot);
  // Changes what is said of a rank, but for its totals, unless its agent has read it again
  // meanwhile.
  void AmendRank(const std::string& job, const v1::Rank& rank);
  std::vector<v1::Rank> ListRanks(const std::string& job, int first_rank, int limit);
  // In order, and without holding them. `visit` may not do the same.
  void ForEachRank(const std::string& job, int first_rank, int last_rank,
                   absl::FunctionRef<void(const v1::Rank&)> visit);
  std::vector<v1::Snapshot> ListSnapshots(const std::string& job, int first_rank, int limit);

  // The ranks that this transaction has changed since the last call, by job and block.
  using ChangedRanks = std::map<std::pair<std::string, int>, std::vector<int>>;
  ChangedRanks TakeChangedRanks() { return std::exchange(changed_ranks_, {}); }

  void PutBlock(const std::string& job, int block, BlockPart part, const v1::Block& record);
  std::optional<v1::Block> GetBlock(const std::string& job, int block, BlockPart part);
  void MarkStale(const StaleBlock& block);
  // Makes all of the job's stale blocks due.
  void HurryBlocks(const std::string& job);
  // With at least so many changes.
  std::vector<int> ListStaleBlocks(const std::string& job, int64_t changes);
  // Of any job: those with many changes, or with any from before `since_ns`.
  std::vector<StaleBlock> ListDueBlocks(int64_t since_ns, int limit);
  // Takes off the changes that `block` tells of. False if someone else has.
  bool MarkRenewed(const StaleBlock& block, int64_t now_ns);

  // Of two with one id, the earlier stays.
  void PutEvent(const std::string& job, const v1::Event& event);
  std::vector<v1::Event> ListEvents(const std::string& job, int64_t first_time, int64_t first_id,
                                    int limit);

  void PutHeartbeat(const std::string& job, const Heard& heard);
  std::vector<Heard> ListHeartbeats(const std::string& job);

  // Empty if there is none yet.
  v1::Diagnosis GetDiagnosis(const std::string& job);
  void PutDiagnosis(const std::string& job, const v1::Diagnosis& diagnosis);

  // Unless it is there. The oldest of its kind and cause go, past 32.
  void AddInspection(const std::string& job, const v1::Inspection& inspection);
  // The whole run's, and then the latest first.
  std::vector<v1::Inspection> ListInspections(const std::string& job);
  // With its inspection, unless the node has an answer that is as new.
  void PutStacks(const std::string& job, const v1::Stacks& stacks);
  // In the order of their nodes' ids, taken as signed.
  std::vector<v1::Stacks> ListStacks(const std::string& job, uint64_t inspection,
                                     int64_t first_node = INT64_MIN, int limit = INT32_MAX);

  // Whether any period from `first` to `last` has been counted for the node.
  bool IsCounted(const std::string& job, uint64_t node, int64_t first, int64_t last);
  void MarkCounted(const std::string& job, uint64_t node, int64_t first, int64_t last);
  std::vector<v1::ArchivePart::Counted> ListCounted(const std::string& job);

  void PutStep(const std::string& job, int level, int64_t step, const StoredStep& parts);
  void DeleteSteps(const std::string& job, int level, int64_t first, int64_t end);
  // In order.
  std::vector<int64_t> ListSteps(const std::string& job, int level, int64_t first, int64_t end);
  std::optional<v1::Window> GetWindow(const std::string& job, int level, int64_t step);
  std::optional<v1::Outline> GetOutline(const std::string& job, int level, int64_t step);
  std::vector<v1::Table> ListVitals(const std::string& job, int level, int64_t step,
                                    int first_block, int last_block);

 private:
  std::vector<v1::Job> JobsIn(std::unique_ptr<Database::Rows> rows) const;
  void NoteChanged(const std::string& job, int rank);

  Database& database_;
  const Scope scope_;
  const std::span<const std::string> damaged_;  // Sorted.
  ChangedRanks changed_ranks_;
};

}  // namespace ranktap::store
