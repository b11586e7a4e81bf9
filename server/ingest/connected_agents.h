// The way back from a collector to its agents. The Ingest service enters each open stream here. The
// Committer, the Examiner, queries, Peers and the Relay send agents commands through it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap::ingest {

// The open streams, by job and node. Any thread may call it.
class ConnectedAgents {
 public:
  class Stream {
   public:
    virtual ~Stream() = default;
    // Never waits.
    virtual void Tell(const v1::Receipt& receipt) = 0;
  };

  // One stream may speak for many nodes. A node's new stream replaces its old one.
  void Join(const std::string& job, uint64_t node, const std::shared_ptr<Stream>& stream);
  void Leave(const std::string& job, const Stream& stream);

  // Tells each stream of the job, here and at other collectors. False if there can be none.
  bool Command(const std::string& job, const v1::Command& command);
  bool CommandHere(const std::string& job, const v1::Command& command);
  // Before any command. `pass_on` never waits, and says whether there are other collectors.
  using PassOn = std::function<bool(const std::string& job, const v1::Command&)>;
  void set_pass_on(PassOn pass_on) { pass_on_ = std::move(pass_on); }

  // Tells each node of a window that came by the tree that it need not send its own.
  void Confirm(const std::string& job, const v1::Window& window);

  bool HasStreams(const std::string& job);
  size_t CountJobs();

 private:
  using Streams = absl::flat_hash_map<uint64_t, std::shared_ptr<Stream>>;

  PassOn pass_on_;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Streams> jobs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ranktap::ingest
