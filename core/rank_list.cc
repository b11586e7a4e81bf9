#include "core/rank_list.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace ranktap {

absl::StatusOr<RankList> ParseRankList(absl::string_view text) {
  const absl::Status refusal =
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
  std::string text;
  int runs = 0;
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    if (++runs > 12) return text + ",…";
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    absl::StrAppend(&text, first == 0 ? "" : ",", ranks[first],
                    last == first ? "" : absl::StrCat("-", ranks[last]));
  }
  return text;
}

bool Includes(const RankList& list, int rank) {
  return list.empty() || absl::c_any_of(list, [rank](const v1::RankRange& range) {
           return range.first() <= rank && rank <= range.last();
         });
}

}  // namespace ranktap
