#include "client/agent/reducer.h"

#include <algorithm>
#include <utility>

#include "client/segment/mail.h"

namespace ranktap::agent {
namespace {

struct Subtree {
  size_t nodes = 0;
  int levels = 0;
};

Subtree SubtreeAt(int64_t position, int64_t size) {
  Subtree subtree;
  for (int64_t first = position, last = position; first < size; ++subtree.levels) {
    subtree.nodes += std::min(last, size - 1) - first + 1;
    first = first * segment::kFanIn + 1;
    last = (last + 1) * segment::kFanIn;
  }
  return subtree;
}

}  // namespace

// A level is given half a period, and the collector's answer one more.
Reducer::Reducer(int position, int size, absl::Duration period)
    : is_root_(position == 0),
      nodes_below_(SubtreeAt(position, size).nodes),
      gather_for_((SubtreeAt(position, size).levels - 1) * period / 2),
      hold_for_(SubtreeAt(0, size).levels * period / 2 + period) {}

void Reducer::Offer(Window own, absl::Time now) {
  Receive(own, now);
  const int64_t period = own.last_period;
  held_[period] = {std::move(own), now + hold_for_};
}

void Reducer::Receive(const Window& window, absl::Time now) {
  const bool is_late = window.last_period <= passed_;
  Timed& timed =
      gathering_.try_emplace(window.last_period, Timed{{}, is_late ? now : now + gather_for_})
          .first->second;
  // A second copy would be counted twice inside one window, where the collector could not see it.
  const auto is_merged = [&](uint64_t node) {
    return std::binary_search(timed.window.nodes.begin(), timed.window.nodes.end(), node);
  };
  if (std::none_of(window.nodes.begin(), window.nodes.end(), is_merged)) timed.window.Merge(window);
}

Reducer::Output Reducer::Advance(absl::Time now, bool giving_up) {
  Output output;
  if (giving_up) gathering_.clear();
  for (auto entry = gathering_.begin(); entry != gathering_.end();) {
    auto& [period, timed] = *entry;
    if (timed.window.nodes.size() < nodes_below_ && now < timed.due &&
        timed.window.vitals.rows().size() < kEnoughRanks) {
      ++entry;
      continue;
    }
    passed_ = std::max(passed_, period);
    // The root's own window, alone, has been reduced with nothing.
    const auto own = is_root_ ? held_.find(period) : held_.end();
    if (own != held_.end() && own->second.window.nodes == timed.window.nodes) {
      own->second.due = now;
    } else {
      output.up.push_back(std::move(timed.window));
    }
    entry = gathering_.erase(entry);
  }
  std::erase_if(held_, [&](auto& entry) {
    const bool is_due = giving_up || now >= entry.second.due;
    if (is_due) output.straight.push_back(entry.second.window);
    return is_due;
  });
  return output;
}

}  // namespace ranktap::agent
