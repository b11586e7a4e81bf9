#include "server/diagnose/standing_words.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "core/model/gpu_calls.h"
#include "core/text/text.h"
#include "core/wire/rank_list.h"

namespace ranktap::diagnose {

using v1::Standing;

Ranks Without(Ranks ranks, const Ranks& others) {
  std::vector<bool> is_other(others.empty() ? 0 : std::ranges::max(others) + 1);
  for (int rank : others) is_other[rank] = true;
  std::erase_if(ranks, [&](int rank) { return rank < std::ssize(is_other) && is_other[rank]; });
  return ranks;
}

Ranks Joined(Ranks ranks, const Ranks& others) {
  ranks.insert(ranks.end(), others.begin(), others.end());
  return ranks;
}

const char* AdviceOnAbsence(const Standing& standing) {
  if (IsGpuWait(standing.system_call()))
    return "Look at the kernels that were launched before that line, for one that cannot end. If "
           "they should take this long, raise --stall-after.";
  return standing.activity() == Standing::STOPPED
             ? "Resume it with SIGCONT, or detach the debugger that holds it."
         : standing.activity() == Standing::SLEEPING
             ? "Look at what it waits for outside MPI: a lock, a thread, a child, "
               "input, or a file system."
             : "If no phase should take this long, look for a loop that cannot "
               "end, such as one that tests a NaN; `ranktap sample` shows all of "
               "it. If it should, raise --stall-after.";
}

int64_t StandingWords::LongestIdle(const Ranks& ranks) const {
  int64_t longest = 0;
  for (int rank : ranks) longest = std::max(longest, wait_states_.standing(rank).idle_ns());
  return longest;
}

std::string StandingWords::OnTarget(const Standing& standing) const {
  const auto wait =
      std::ranges::find(standing.waits(), Standing::Wait::TARGET, &Standing::Wait::kind);
  const int target = wait == standing.waits().end() ? -1 : wait_states_.PeerOf(*wait);
  return target < 0 ? "" : absl::StrCat(" on the window of rank ", target);
}

std::string StandingWords::Doing(const Standing& standing, bool with_offsets) const {
  const std::string where = Where(known_, standing.place(), with_offsets);
  if (standing.activity() == Standing::STOPPED) return "stopped" + where;
  if (IsGpuWait(standing.system_call()))
    return absl::StrCat("waiting for a GPU in ", standing.system_call(),
                        where.empty() ? "" : "," + where + ",");
  if (standing.activity() == Standing::SPINNING) return "computing" + where;
  if (standing.activity() == Standing::POLLING) return "polling" + where;
  if (standing.activity() != Standing::SLEEPING) return "waiting" + where;
  return absl::StrCat("sleeping",
                      standing.system_call().empty() ? "" : " in " + standing.system_call(),
                      where.empty() || standing.system_call().empty() ? where : "," + where + ",");
}

std::vector<Ranks> StandingWords::Grouped(const Ranks& ranks) const {
  using Text = absl::string_view;
  std::map<std::tuple<int, uint64_t, Text, Text, Text, Text>, Ranks> by_place;
  for (int rank : ranks) {
    const Standing& standing = wait_states_.standing(rank);
    by_place[{standing.activity(), standing.place().site(), standing.place().function(),
              standing.place().caller(), standing.place().region(), standing.system_call()}]
        .push_back(rank);
  }
  std::vector<Ranks> groups;
  groups.reserve(by_place.size());
  for (auto& [place, group] : by_place) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &Ranks::size);
  return groups;
}

std::string StandingWords::WhereMost(const Ranks& ranks) const {
  const std::vector<Ranks> groups = Grouped(ranks);
  const char* share = groups.size() == 1                    ? ""
                      : 2 * groups[0].size() > ranks.size() ? ", most of them"
                                                            : ", some of them";
  const Standing& first = wait_states_.standing(groups[0][0]);
  return share + Where(known_, first.place()) + (groups[0].size() == 1 ? OnTarget(first) : "");
}

std::vector<std::string> StandingWords::Groups() const {
  constexpr size_t kMostGroups = 10;
  Ranks standing;
  for (int rank = 0; rank < wait_states_.size(); ++rank) {
    if (wait_states_.standing(rank).idle_ns() >= known_.job.stall_after_ns())
      standing.push_back(rank);
  }
  const std::vector<Ranks> groups = Grouped(standing);
  std::vector<std::string> lines;
  for (size_t i = 0; i < std::min(groups.size(), kMostGroups); ++i) {
    const Standing& first = wait_states_.standing(groups[i][0]);
    const bool names_region = !first.place().function().empty() && !first.place().region().empty();
    lines.push_back(absl::StrCat(Verb(groups[i], "rank ", "ranks "), FormatRanks(groups[i]), ": ",
                                 Doing(first, true), groups[i].size() == 1 ? OnTarget(first) : "",
                                 names_region ? ", in " + first.place().region() + "," : "",
                                 " for ", FormatTime(LongestIdle(groups[i]))));
  }
  if (groups.size() > kMostGroups)
    lines.push_back(absl::StrCat("and ", Plural(groups.size() - kMostGroups, "more group")));
  for (const auto& [wait_state, what] :
       {std::pair(WaitState::kAdvancing, ": advancing"),
        {WaitState::kUnknown, ": not measured, not readable, or not heard from"}}) {
    if (const Ranks ranks = wait_states_.RanksThatAre(wait_state); !ranks.empty())
      lines.push_back(absl::StrCat(Verb(ranks, "rank ", "ranks "), FormatRanks(ranks), what));
  }
  return lines;
}

}  // namespace ranktap::diagnose
