#include "core/text/spelling.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"

namespace ranktap {
namespace {

std::string Plain(absl::string_view word) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(word, {{"_", "-"}}));
}

// The fewest letters added, dropped, changed, or swapped with their neighbour.
size_t Slips(const std::string& from, const std::string& to) {
  std::vector<std::vector<size_t>> cost(from.size() + 1, std::vector<size_t>(to.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    cost[i][0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

std::optional<std::string> Meant(absl::string_view typed, const std::vector<std::string>& known) {
  constexpr size_t kLongest = 64;
  const std::string plain = Plain(typed.substr(0, kLongest));
  std::optional<std::string> nearest;
  size_t fewest = plain.size() < 6 ? 2 : 3;  // One too many.
  std::vector<std::string> completions;
  for (const std::string& word : known) {
    if (const size_t slips = Slips(plain, Plain(word)); slips < fewest) {
      fewest = slips;
      nearest = word;
    }
    if (plain.size() >= 3 && absl::StartsWith(Plain(word), plain)) completions.push_back(word);
  }
  if (nearest || completions.size() != 1) return nearest;
  return completions.front();
}

}  // namespace ranktap
