#include "cli/options.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace ranktap::cli {

absl::StatusOr<RankList> RanksAsked(const Invocation& invocation) {
  absl::StatusOr<RankList> ranks =
      invocation.Has("ranks") ? ParseRankList(invocation.Get("ranks")) : RankList();
  if (ranks.ok()) return ranks;
  return absl::InvalidArgumentError(absl::StrCat("--ranks: ", ranks.status().message()));
}

absl::StatusOr<size_t> TopAsked(const Invocation& invocation) {
  const std::string text = invocation.Get("top", "10");
  int top = INT32_MAX;
  if (text == "all" || (absl::SimpleAtoi(text, &top) && top > 0)) return top;
  return absl::InvalidArgumentError(
      absl::StrCat("--top: \"", text, "\" is not a number of rows; try 20, or all"));
}

}  // namespace ranktap::cli
