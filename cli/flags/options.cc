#include "cli/flags/options.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/text/units.h"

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

absl::StatusOr<int64_t> LifetimeAsked(const Invocation& invocation) {
  if (!invocation.Has("for")) return 0;
  const std::string text = invocation.Get("for");
  const absl::Duration lifetime = ParseDuration(text).value_or(absl::ZeroDuration());
  if (lifetime <= absl::ZeroDuration())
    return absl::InvalidArgumentError(
        absl::StrCat("--for: \"", text, "\" is not a duration; try 12h or 7d"));
  return absl::ToInt64Nanoseconds(lifetime);
}

}  // namespace ranktap::cli
