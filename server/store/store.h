#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/store/database.h"
#include "server/store/tables.h"

namespace ranktap::store {

// Everything that a collector knows, in one SQLite file. For any thread.
class Store {
 public:
  // Makes a store if the file is new. One that is damaged, foreign or of a later version is
  // refused and left as it is. ":memory:" gives a store that goes with the object.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::string& path);

  // Runs `work` as one transaction, which is on disk if this returns OK and undone if not.
  absl::Status Transact(absl::FunctionRef<absl::Status(Tables&)> work);

  // The same, for work that yields a StatusOr.
  template <class Work>
  auto Read(Work work) {
    decltype(work(std::declval<Tables&>())) result;
    const absl::Status status =
        Transact([&](Tables& tables) { return (result = work(tables)).status(); });
    if (!status.ok()) result = status;
    return result;
  }

  // Waits for the transaction in progress. Later ones fail.
  void Close();

 private:
  explicit Store(const std::string& path) : database_(std::in_place, path) {}

  absl::Mutex mutex_;
  std::optional<Database> database_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ranktap::store
