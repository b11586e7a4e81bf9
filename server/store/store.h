// The store holds everything that a collector knows, in SQLite or PostgreSQL. Ingest, queries,
// exports and the Authorizer all reach it by transactions, each of which is given the Tables.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/store/reserve.h"
#include "server/store/tables.h"

namespace ranktap::store {

struct Options {
  std::optional<Reserve> reserve;  // On the disk of a SQLite file.
  // Asked before each commit. A failure undoes the transaction.
  std::function<absl::Status()> may_write = absl::OkStatus;
  absl::Duration piece = absl::Milliseconds(100);  // See InPieces().
};

// Any thread may call it. Copies share their connections.
class Store {
 public:
  // `where` is a SQLite file, a PostgreSQL URI, or ":memory:" for a store that goes with the
  // object. One that is new is set up. One that is foreign, of a later version, or too damaged to
  // list its jobs is refused and left as it is. Fails with kAborted if another process has it
  // locked.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::string& where,
                                                     Options options = {});

  // The same store for one call, in which only the jobs in `scope` can be found. Its reads fail
  // once the call is abandoned, and give way to others once it has taken a while.
  Store Within(
      Scope scope, std::function<bool()> is_abandoned = [] { return false; }) const;
  // Whether other collectors may use it too.
  bool is_shared() const;
  // Not OK once its structure is known to be damaged. From then on it can only be read.
  absl::Status damage() const;

  // Runs `work` as one transaction, which is on disk if this returns OK and undone if not. `work`
  // returns a Status or a StatusOr.
  template <class Work>
  auto Transact(Work work) {
    return Run(true, {}, work);
  }
  // The same for work that touches only these jobs. It does not hold up other collectors' jobs.
  template <class Work>
  auto TransactOn(const std::vector<std::string>& jobs, Work work) {
    return Run(true, jobs, work);
  }
  // The same for work that changes nothing. It does not wait for those that do.
  template <class Work>
  auto Read(Work work) {
    return Run(false, {}, work);
  }

  // Long work on a job, in short transactions with others in between. `piece` goes on while
  // `has_time`, and says whether all is done.
  using Piece =
      absl::FunctionRef<absl::StatusOr<bool>(Tables&, absl::FunctionRef<bool()> has_time)>;
  absl::Status InPieces(const std::string& job, Piece piece);

  // Removes a job if `may` says so, and says whether it did.
  absl::StatusOr<bool> RemoveJobIf(const std::string& id,
                                   absl::FunctionRef<bool(const v1::Job&)> may);
  // Removes a job and gives its space back, also when the disk is full.
  absl::Status DeleteJob(const std::string& id);
  // Gives the space of what was removed back to the file system.
  absl::Status Shrink();
  // Waits for the transaction in progress. Later ones fail.
  void Close();

 private:
  class Pool;

  Store(std::shared_ptr<Pool> pool, Scope scope)
      : pool_(std::move(pool)), scope_(std::move(scope)) {}

  absl::Status Use(bool writes, std::span<const std::string> jobs,
                   absl::FunctionRef<absl::Status(Tables&)> work);

  template <class Work>
  auto Run(bool writes, std::span<const std::string> jobs, Work& work) {
    using Result = std::invoke_result_t<Work, Tables&>;
    if constexpr (std::is_same_v<Result, absl::Status>) {
      return Use(writes, jobs, work);
    } else {
      Result result;
      const absl::Status status =
          Use(writes, jobs, [&](Tables& tables) { return (result = work(tables)).status(); });
      if (!status.ok()) result = status;
      return result;
    }
  }

  std::shared_ptr<Pool> pool_;
  Scope scope_;
  std::function<bool()> is_abandoned_ = [] { return false; };
  absl::Time slow_at_ = absl::InfiniteFuture();  // By SteadyNow().
};

}  // namespace ranktap::store
