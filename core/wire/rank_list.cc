#include "core/wire/rank_list.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace ranktap {

constexpr int kRangesShown = 12;

absl::StatusOr<RankList> ParseRankList(absl::string_view text) {
  absl::Status refusal =
      absl::InvalidArgumentError(absl::StrCat("\"", text, "\" is not a list of ranks; try 0-3,8"));
  const std::string tight = absl::StrReplaceAll(text, {{" - ", "-"}, {"–", "-"}, {"..", "-"}});
  RankList list;
  for (absl::string_view item :
       absl::StrSplit(tight, absl::ByAnyChar(", \t\r\n[]"), absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> ends =
        absl::StrSplit(item, absl::MaxSplits('-', 1));
    int first = 0;
    int last = 0;
    if (!absl::SimpleAtoi(ends.first, &first) ||
        !absl::SimpleAtoi(absl::StrContains(item, '-') ? ends.second : item, &last) || last < first)
      return refusal;
    v1::RankRange& range = *list.Add();
    range.set_first(first);
    range.set_last(last);
  }
  if (list.empty()) return refusal;
  return list;
}

std::string FormatRanks(const std::vector<int>& ranks) {
  return FormatRanks(RangesOf(ranks, kRangesShown + 1));
}

std::string FormatRanks(const RankList& list) {
  std::string text;
  for (int i = 0; i < std::min(list.size(), kRangesShown); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : ",", list[i].first(),
                    list[i].last() == list[i].first() ? "" : absl::StrCat("-", list[i].last()));
  }
  return list.size() > kRangesShown ? text + ",…" : text;
}

RankList RangesOf(const std::vector<int>& ranks, int most) {
  RankList list;
  for (int rank : ranks) {
    if (list.empty() || list.rbegin()->last() + 1 != rank) {
      if (list.size() == most) break;
      list.Add()->set_first(rank);
    }
    list.rbegin()->set_last(rank);
  }
  return list;
}

v1::RankRange HullOf(const RankList& list) {
  v1::RankRange hull;
  hull.set_first(list.empty() ? 0 : INT32_MAX);
  hull.set_last(list.empty() ? INT32_MAX : 0);
  for (const v1::RankRange& range : list) {
    hull.set_first(std::min(hull.first(), range.first()));
    hull.set_last(std::max(hull.last(), range.last()));
  }
  return hull;
}

bool Includes(const RankList& list, int rank) {
  return list.empty() || absl::c_any_of(list, [rank](const v1::RankRange& range) {
           return range.first() <= rank && rank <= range.last();
         });
}

}  // namespace ranktap
