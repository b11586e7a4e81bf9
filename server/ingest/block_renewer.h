// Merges again the blocks of ranks that are due, on a thread of its own, so that neither a commit
// nor a query has to. The Committer owns it. The marks are in the store, so it also finds the
// blocks of an import, of an older store, and of a collector that has gone.
#pragma once

#include "server/ingest/worker.h"
#include "server/store/store.h"

namespace ranktap::ingest {

class BlockRenewer {
 public:
  explicit BlockRenewer(store::Store& store) : store_(store), worker_([this] { return Pass(); }) {}

  // Some may have come due.
  void Notify() { worker_.Notify(false); }

 private:
  Worker::Rest Pass();
  // Says whether any was due.
  absl::StatusOr<bool> RenewSome();

  store::Store& store_;
  bool has_marks_ = true;
  Worker worker_;  // Last, since it starts at once.
};

}  // namespace ranktap::ingest
