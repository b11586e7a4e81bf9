#include "server/diagnose/stack_evidence.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/text/text.h"
#include "core/wire/rank_list.h"
#include "core/wire/source.h"

namespace ranktap::diagnose {
namespace {

using Stack = v1::Stacks::Stack;

// The innermost frame that is the program's own, or null. One with a line, or a name, goes first.
const v1::Frame* OwnFrame(const v1::Stacks& stacks, const Stack& stack) {
  const auto detail_of = [](const v1::Frame& frame) {
    return std::pair(frame.line() != 0, !frame.function().empty());
  };
  const v1::Frame* own = nullptr;
  for (uint32_t place : stack.frames()) {
    const v1::Frame& frame = stacks.frames(static_cast<int>(place));
    if (frame.owner() == v1::Frame::PROGRAM &&
        (own == nullptr || detail_of(frame) >= detail_of(*own)))
      own = &frame;
  }
  return own;
}

// "a.c:9 main > a.c:4 solve".
std::string Chain(const v1::Stacks& stacks, const Stack& stack) {
  constexpr int kMostShown = 8;
  std::vector<std::string> places;
  if (stack.frames_size() > kMostShown) places.emplace_back("…");
  for (int i = std::max(stack.frames_size() - kMostShown, 0); i < stack.frames_size(); ++i)
    places.push_back(PlaceOf(stacks.frames(static_cast<int>(stack.frames(i)))));
  return absl::StrJoin(places, " > ");
}

constexpr uint64_t kLeastSamples = 50;

uint64_t CountOf(const std::vector<v1::Stacks>& sample) {
  uint64_t count = 0;
  for (const v1::Stacks& stacks : sample) {
    for (const Stack& stack : stacks.stacks()) count = absl::c_accumulate(stack.counts(), count);
  }
  return count;
}

}  // namespace

StackEvidence StackEvidence::Of(const JobFacts& known, int rank) {
  StackEvidence found;
  for (const Node& node : known.nodes) {
    const v1::Stacks& stacks = node.heartbeat.stacks();
    if (!std::ranges::binary_search(stacks.ranks(), rank)) continue;
    const Stack* first = nullptr;
    const Stack* other = nullptr;
    for (const Stack& stack : stacks.stacks()) {
      if (!std::ranges::binary_search(stack.ranks(), rank)) continue;
      if (!stack.is_other_thread()) first = &stack;
      if (stack.is_other_thread() && stack.state() == "running" &&
          OwnFrame(stacks, stack) != nullptr)
        other = &stack;
    }
    if (const v1::Frame* own = first == nullptr ? nullptr : OwnFrame(stacks, *first);
        own != nullptr && !own->function().empty())
      found.line = PlaceOf(*own);
    if (first != nullptr)
      found.evidence.push_back(absl::StrCat("rank ", rank, "'s stack: ", Chain(stacks, *first)));
    if (other != nullptr)
      found.evidence.push_back("another of its threads runs: " + Chain(stacks, *other));
    for (const v1::Caveat& caveat : stacks.caveats()) {
      if (found.line.empty() && std::ranges::binary_search(caveat.ranks(), rank))
        found.evidence.push_back(caveat.text());
    }
  }
  return found;
}

v1::Inspection SampleFor(const v1::Finding& straggler, const JobFacts& known) {
  constexpr int kEachSide = 8;
  const auto& blamed = straggler.ranks();
  std::vector<int> ranks(blamed.begin(), blamed.begin() + std::min(blamed.size(), kEachSide));
  std::vector<int> others;
  for (const v1::Rank& rank : known.ranks) {
    if (!std::ranges::binary_search(blamed, rank.rank())) others.push_back(rank.rank());
  }
  for (size_t i = 0; i < others.size(); i += (others.size() + kEachSide - 1) / kEachSide)
    ranks.push_back(others[i]);
  std::ranges::sort(ranks);

  v1::Inspection sample;
  sample.set_id(Mix(Hash("straggler"), blamed[0]));
  sample.set_kind(v1::Inspection::SAMPLE);
  sample.set_cause(v1::Inspection::FINDING);
  *sample.mutable_ranks() = RangesOf(ranks);
  sample.set_duration_ns(3 * kSecondNs);
  sample.set_begin_ns(known.now_ns);
  return sample;
}

std::vector<v1::Stacks> OwnOrWholeRun(std::vector<v1::Stacks> own,
                                      absl::FunctionRef<std::vector<v1::Stacks>()> whole_run) {
  if (CountOf(own) >= kLeastSamples) return own;
  std::vector<v1::Stacks> whole = whole_run();
  if (CountOf(whole) > CountOf(own)) return whole;
  return own;
}

std::string SlowFunction(const std::vector<v1::Stacks>& sample, v1::Finding& straggler) {
  if (!sample.empty()) straggler.set_inspection(sample[0].inspection().id());
  const auto side_of = [&](int rank) {
    return std::ranges::binary_search(straggler.ranks(), rank);
  };
  std::map<std::string, std::array<double, 2>> times;  // The others', and those blamed.
  std::set<std::string> named;
  std::array<double, 2> ranks = {};
  const uint64_t count = CountOf(sample);
  int64_t elapsed_ns = 0;
  for (const v1::Stacks& stacks : sample) {
    elapsed_ns = std::max(elapsed_ns, stacks.elapsed_ns());
    for (int rank : stacks.ranks()) ++ranks[side_of(rank)];
    for (const Stack& stack : stacks.stacks()) {
      const v1::Frame* own = OwnFrame(stacks, stack);
      if (own != nullptr && !own->function().empty()) named.insert(PlaceOf(*own));
      const bool is_in_mpi =
          stacks.frames(static_cast<int>(*stack.frames().rbegin())).owner() == v1::Frame::MPI;
      for (int i = 0; i < stack.ranks_size(); ++i) {
        if (own != nullptr && !is_in_mpi)
          times[PlaceOf(*own)][side_of(stack.ranks(i))] += static_cast<double>(stack.time_ns(i));
      }
    }
  }
  if (times.empty() || count < kLeastSamples || ranks[0] == 0 || ranks[1] == 0) return "";
  const auto surplus = [&](const auto& entry) {
    return entry.second[1] / ranks[1] - entry.second[0] / ranks[0];
  };
  const auto& most = *std::ranges::max_element(times, {}, surplus);
  if (surplus(most) < 0.02 * static_cast<double>(elapsed_ns)) return "";
  straggler.add_evidence(absl::StrCat("estimated from ", Plural(count, "sample"), " over ",
                                      FormatTime(elapsed_ns), ", time in ", most.first,
                                      ": a slow rank ", FormatTime(most.second[1] / ranks[1]),
                                      ", another ", FormatTime(most.second[0] / ranks[0])));
  return named.contains(most.first) ? most.first : "";
}

}  // namespace ranktap::diagnose
