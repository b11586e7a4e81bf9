#include "server/ingest/hub.h"

#include "absl/container/flat_hash_set.h"

namespace ranktap::ingest {

void Hub::Join(const std::string& job, uint64_t node, const std::shared_ptr<Line>& line) {
  const absl::MutexLock lock(&mutex_);
  jobs_[job][node] = line;
}

void Hub::Leave(const std::string& job, const Line& line) {
  const absl::MutexLock lock(&mutex_);
  Lines& lines = jobs_[job];
  absl::erase_if(lines, [&](const auto& entry) { return entry.second.get() == &line; });
  if (lines.empty()) jobs_.erase(job);
}

bool Hub::Command(const std::string& job, const v1::Command& command) {
  const bool has_others = pass_on_ && pass_on_(job, command);
  return CommandHere(job, command) || has_others;
}

bool Hub::CommandHere(const std::string& job, const v1::Command& command) {
  absl::flat_hash_set<std::shared_ptr<Line>> lines;
  if (const absl::MutexLock lock(&mutex_); jobs_.contains(job)) {
    for (const auto& [node, line] : jobs_[job]) lines.insert(line);
  }
  v1::Receipt receipt;
  *receipt.add_commands() = command;
  for (const auto& line : lines) line->Tell(receipt);
  return !lines.empty();
}

void Hub::Confirm(const std::string& job, const v1::Window& window) {
  v1::Receipt receipt;
  receipt.add_counted_periods(window.last_period());
  const absl::MutexLock lock(&mutex_);
  const auto lines = jobs_.find(job);
  if (lines == jobs_.end()) return;
  for (uint64_t node : window.nodes()) {
    if (const auto line = lines->second.find(node); line != lines->second.end())
      line->second->Tell(receipt);
  }
}

bool Hub::HasLines(const std::string& job) {
  const absl::MutexLock lock(&mutex_);
  return jobs_.contains(job);
}

size_t Hub::CountJobs() {
  const absl::MutexLock lock(&mutex_);
  return jobs_.size();
}

}  // namespace ranktap::ingest
