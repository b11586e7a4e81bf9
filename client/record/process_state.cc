#include "client/record/process_state.h"

#include <algorithm>
#include <utility>

namespace ranktap::record {

using segment::Occasion;
using segment::Offset;

void ProcessState::BeginEpoch(ThreadRecords& records, std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (epochs_.depth == Epochs::kMaxDepth) {
    too_deep_.Begin(Hash(name));
    return arena_.Admit(segment::kFoldedEpochs);
  }
  const uint64_t path =
      Mix(epochs_.depth == 0 ? 0 : epochs_.open[epochs_.depth - 1].path, Hash(name));
  auto* known = std::ranges::find_if(epoch_paths_,
                                     [path](uint64_t seen) { return seen == path || seen == 0; });
  Offset kept = known == epoch_paths_.end() ? 0 : records.NameOf(Label::Of(name), Budget::kReserve);
  if (kept != 0) *known = path;
  if (kept == 0) {
    arena_.Admit(segment::kFoldedEpochs);
    kept = records.NameOf(Label::Of(kOther), Budget::kReserve);
  }
  epochs_.open[epochs_.depth++] = {Hash(name), path, epochs_version_ + 1, kept};
  Announce(records, Occasion::kEpochBegin, kept);
}

Fit ProcessState::EndEpoch(ThreadRecords& records, std::string_view name) {
  const std::lock_guard lock(mutex_);

  int named = epochs_.depth - 1;
  while (named >= 0 && epochs_.open[named].hash != Hash(name)) --named;
  if (too_deep_.End(Hash(name), named >= 0)) return Fit::kInnermost;
  if (named < 0) return Fit::kNone;
  const Fit fit = std::exchange(too_deep_, {}).empty() && named == epochs_.depth - 1
                      ? Fit::kInnermost
                      : Fit::kOuter;
  while (epochs_.depth > named)
    Announce(records, Occasion::kEpochEnd, epochs_.open[--epochs_.depth].name);
  return fit;
}

// Epochs that come round every step must leave room for the program's own marks.
void ProcessState::Announce(ThreadRecords& records, Occasion occasion, Offset name) {
  if (++epochs_version_ <= kMostEpochMarks) AddMark(records, occasion, name);
  segment::TellAllThreads(arena_.header());
}

Epochs ProcessState::epochs() const {
  const std::lock_guard lock(mutex_);
  return epochs_;
}

Offset ProcessState::ProfilerNamed(ThreadRecords& records, std::string_view name) {
  const std::lock_guard lock(mutex_);
  for (const auto& [label, budget] :
       {std::pair(Label::Of(name), Budget::kRegions), {Label::Of(kOther), Budget::kReserve}}) {
    for (Offset known = newest_profiler_; known != 0;
         known = arena_.At<Profiler>(known)->previous) {
      if (arena_.At<Profiler>(known)->hash == label.hash) return known;
    }
    const Offset kept = records.NameOf(label, budget);
    const Offset offset = kept == 0 ? 0 : arena_.Allocate(sizeof(Profiler), budget);
    if (offset == 0) continue;
    new (arena_.At<void>(offset)) Profiler{{kept}, label.hash, newest_profiler_};
    return newest_profiler_ = offset;
  }
  return 0;
}

void AddMark(ThreadRecords& records, Occasion occasion, Offset text) {
  if (text == 0) return;
  records.Add<segment::Mark>(nullptr, text, Budget::kMarks, [&](segment::Mark& mark) {
    mark.occasion = occasion;
    mark.at = records.arena().clock().Now();
  });
}

}  // namespace ranktap::record
