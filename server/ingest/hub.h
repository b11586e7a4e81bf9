#pragma once

#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap::ingest {

// The open streams, by job and node, for whoever has something to tell agents. For any thread.
class Hub {
 public:
  class Line {
   public:
    virtual ~Line() = default;
    // Never waits.
    virtual void Tell(const v1::Receipt& receipt) = 0;
  };

  // One line may speak for many nodes. A node's new line replaces its old one.
  void Join(const std::string& job, uint64_t node, const std::shared_ptr<Line>& line);
  void Leave(const std::string& job, const Line& line);

  // Tells each line of the job. False if it has none.
  bool Command(const std::string& job, const v1::Command& command);

  // Tells each node of a window that came by the tree that it need not send its own.
  void Confirm(const std::string& job, const v1::Window& window);

  bool HasLines(const std::string& job);
  bool IsEmpty();

 private:
  using Lines = absl::flat_hash_map<uint64_t, std::shared_ptr<Line>>;

  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Lines> jobs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ranktap::ingest
