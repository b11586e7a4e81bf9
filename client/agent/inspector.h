// Carries out inspections: requests to take the stacks of a node's ranks, or to sample them. The
// Node owns one, and StallStacks takes its stacks through it.

#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <span>

#include "absl/container/flat_hash_set.h"
#include "client/agent/account/account_watch.h"
#include "client/agent/rank.h"
#include "client/agent/stacks/caller_watch.h"
#include "client/agent/stacks/sampler.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap::agent {

// The work is done on other threads, so that no period is late for it. An Inspector must outlive
// them, so it is never destroyed. Times are SteadyNow()'s.
class Inspector {
 public:
  // `sites` must outlive it. `wake` asks, from any thread, for a call of Answer().
  Inspector(uint64_t node, const Sites& sites, std::function<void()> wake)
      : node_(node), sites_(sites), wake_(std::move(wake)) {}

  void Begin(const v1::Inspection& inspection, std::span<Rank* const> ranks, absl::Time now);
  // Samples the rank until it ends.
  void SampleWholeRun(Rank& rank, absl::Time now);

  // For a rank with a segment: finds who calls its sites, until it ends.
  void WatchCallers(Rank& rank, absl::Time now);

  // For a rank with no segment: looks at it and samples it until it ends.
  void Observe(Rank& rank, bool expects_mpi, absl::Time now);

  // It shares the symbols that have been read here.
  AccountWatch& account_watch() { return account_watch_; }

  // Adds the answers that are ready. `at_once` asks for samples as far as they have come.
  void Answer(absl::Time now, bool at_once, v1::Delivery& delivery);
  absl::Time due() const;

  // Not valid if no thread can be had.
  std::future<StackCounts> TakeStacks(std::span<Rank* const> ranks, bool may_stop);

 private:
  struct Sample {
    v1::Stacks answer;
    absl::Time began;
    absl::Time end;
    absl::Time tell_at;
    std::map<Rank*, uint64_t> cpu_ns;  // When each began.
  };

  Target TargetOf(Rank& rank) const;
  void AddToWholeRun(uint64_t id, v1::Inspection::Kind kind, Rank& rank, absl::Time now);
  void AddTo(Sample& sample, Rank& rank);
  v1::Stacks AnswerTo(const v1::Inspection& inspection) const;

  const uint64_t node_;
  const Sites& sites_;
  const std::function<void()> wake_;
  Unwinder unwinder_{sites_};
  Sampler sampler_{unwinder_};
  Looker looker_{unwinder_};
  CallerWatch callers_{unwinder_};
  AccountWatch account_watch_{unwinder_};
  bool has_segments_ = false;  // An agent has either ranks with one, or ranks without.
  absl::flat_hash_set<uint64_t> begun_;
  std::list<std::pair<v1::Stacks, std::future<StackCounts>>> stack_requests_;
  std::map<uint64_t, Sample> samples_;  // By id.
};

}  // namespace ranktap::agent
