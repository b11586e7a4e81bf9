#include "client/agent/stacks/stack_counts.h"

namespace ranktap::agent {

void StackCounts::Add(int rank, Sighting sighting, uint64_t time_ns, uint64_t times) {
  auto key =
      std::tuple(std::move(sighting.stack), std::move(sighting.state), sighting.is_other_thread);
  Stack& stack = std::get<Stack>(key);
  if (counts_.size() >= kMostStacks && !counts_.contains(key)) {
    Note(rank, "There were too many different stacks to keep, so some are under (other).");
    stack = {OtherFrame(), stack.back()};
    if (counts_.size() >= kMostStacks * 3 / 2 && !counts_.contains(key)) stack.pop_back();
  }
  Count& count = counts_[std::move(key)][rank];
  count.count += times;
  count.time_ns += time_ns;
}

void StackCounts::Forget(int rank) {
  for (auto& [key, ranks] : counts_) ranks.erase(rank);
  for (auto& [caveat, ranks] : caveats_) ranks.erase(rank);
  absl::erase_if(counts_, [](const auto& entry) { return entry.second.empty(); });
  std::erase_if(caveats_, [](const auto& entry) { return entry.second.empty(); });
}

void StackCounts::Encode(v1::Stacks& stacks) const {
  stacks.clear_frames();
  stacks.clear_stacks();
  stacks.clear_caveats();
  absl::flat_hash_map<const Frame*, uint32_t> places;
  for (const auto& [key, ranks] : counts_) {
    const auto& [frames, state, is_other_thread] = key;
    v1::Stacks::Stack& stack = *stacks.add_stacks();
    stack.set_state(state);
    stack.set_is_other_thread(is_other_thread);
    for (const Frame* frame : frames) {
      const auto [place, is_new] = places.try_emplace(frame, places.size());
      stack.add_frames(place->second);
      if (!is_new) continue;
      v1::Frame& encoded = *stacks.add_frames();
      encoded.set_owner(frame->owner);
      encoded.set_function(frame->function);
      encoded.set_file(frame->file);
      encoded.set_line(frame->line);
      encoded.set_module(frame->module);
      encoded.set_offset(frame->offset);
    }
    for (const auto& [rank, count] : ranks) {
      stack.add_ranks(rank);
      stack.add_counts(count.count);
      stack.add_time_ns(count.time_ns);
    }
  }
  for (const auto& [text, ranks] : caveats_) {
    v1::Caveat& caveat = *stacks.add_caveats();
    caveat.set_text(text);
    caveat.mutable_ranks()->Add(ranks.begin(), ranks.end());
  }
}

}  // namespace ranktap::agent
