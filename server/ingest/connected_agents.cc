#include "server/ingest/connected_agents.h"

#include "absl/container/flat_hash_set.h"

namespace ranktap::ingest {

void ConnectedAgents::Join(const std::string& job, uint64_t node,
                           const std::shared_ptr<Stream>& stream) {
  const absl::MutexLock lock(&mutex_);
  jobs_[job][node] = stream;
}

void ConnectedAgents::Leave(const std::string& job, const Stream& stream) {
  const absl::MutexLock lock(&mutex_);
  Streams& streams = jobs_[job];
  absl::erase_if(streams, [&](const auto& entry) { return entry.second.get() == &stream; });
  if (streams.empty()) jobs_.erase(job);
}

bool ConnectedAgents::Command(const std::string& job, const v1::Command& command) {
  const bool has_others = pass_on_ && pass_on_(job, command);
  return CommandHere(job, command) || has_others;
}

bool ConnectedAgents::CommandHere(const std::string& job, const v1::Command& command) {
  absl::flat_hash_set<std::shared_ptr<Stream>> streams;
  if (const absl::MutexLock lock(&mutex_); jobs_.contains(job)) {
    for (const auto& [node, stream] : jobs_[job]) streams.insert(stream);
  }
  v1::Receipt receipt;
  *receipt.add_commands() = command;
  for (const auto& stream : streams) stream->Tell(receipt);
  return !streams.empty();
}

void ConnectedAgents::Confirm(const std::string& job, const v1::Window& window) {
  v1::Receipt receipt;
  receipt.add_counted_periods(window.last_period());
  const absl::MutexLock lock(&mutex_);
  const auto streams = jobs_.find(job);
  if (streams == jobs_.end()) return;
  for (uint64_t node : window.nodes()) {
    if (const auto stream = streams->second.find(node); stream != streams->second.end())
      stream->second->Tell(receipt);
  }
}

bool ConnectedAgents::HasStreams(const std::string& job) {
  const absl::MutexLock lock(&mutex_);
  return jobs_.contains(job);
}

size_t ConnectedAgents::CountJobs() {
  const absl::MutexLock lock(&mutex_);
  return jobs_.size();
}

}  // namespace ranktap::ingest
