#include "core/text/units.h"

#include <cmath>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ranktap {

absl::StatusOr<absl::Duration> ParseDuration(absl::string_view text) {
  const std::string compact = absl::StrReplaceAll(
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text)), {{" ", ""},
                                                                {"days", "d"},
                                                                {"day", "d"},
                                                                {"weeks", "w"},
                                                                {"week", "w"},
                                                                {"hours", "h"},
                                                                {"hour", "h"},
                                                                {"minutes", "m"},
                                                                {"minute", "m"},
                                                                {"mins", "m"},
                                                                {"min", "m"},
                                                                {"hrs", "h"},
                                                                {"hr", "h"},
                                                                {"milliseconds", "ms"},
                                                                {"seconds", "s"},
                                                                {"second", "s"},
                                                                {"secs", "s"},
                                                                {"sec", "s"}});
  absl::Status refusal =
      absl::InvalidArgumentError(absl::StrCat("\"", text, "\" is not a duration; try 500ms"));
  absl::Duration duration;
  if (const size_t dash = compact.find('-');
      absl::c_count(compact, '-') == 1 && absl::c_count(compact, ':') == 2) {
    const absl::StatusOr<absl::Duration> rest = ParseDuration(compact.substr(dash + 1));
    uint32_t days = 0;
    if (!rest.ok() || !absl::SimpleAtoi(compact.substr(0, dash), &days)) return refusal;
    duration = absl::Hours(24) * days + *rest;
  } else if (const size_t unit = compact.find_first_of("dw"); unit != std::string::npos) {
    double count = 0;
    const std::string rest = compact.substr(unit + 1);
    if (!absl::SimpleAtod(compact.substr(0, unit), &count) || !std::isfinite(count) ||
        (!rest.empty() && !absl::ParseDuration(rest, &duration)))
      return refusal;
    duration += count * absl::Hours(compact[unit] == 'w' ? 7 * 24 : 24);
  } else if (!absl::ParseDuration(compact, &duration)) {
    duration = absl::ZeroDuration();
    const std::vector<absl::string_view> fields = absl::StrSplit(compact, ':');
    for (absl::string_view field : fields) {
      double seconds = 0;
      if (fields.size() > 3 || !absl::SimpleAtod(field, &seconds) || !std::isfinite(seconds))
        return refusal;
      duration = duration * 60 + absl::Seconds(seconds);
    }
  }
  if (duration < absl::ZeroDuration() || duration == absl::InfiniteDuration()) return refusal;
  return duration;
}

std::optional<uint64_t> ParseSize(absl::string_view text) {
  std::string compact = absl::StrReplaceAll(text, {{" ", ""}});
  if (compact.ends_with('m')) return std::nullopt;
  absl::AsciiStrToLower(&compact);
  absl::string_view rest = compact;
  const double base = absl::ConsumeSuffix(&rest, "ib") ? 1024 : 1000;
  absl::ConsumeSuffix(&rest, "b");
  const size_t power = rest.empty() ? std::string::npos : std::string("kmgt").find(rest.back());
  double number = 0;
  if (power == std::string::npos || !absl::SimpleAtod(rest.substr(0, rest.size() - 1), &number) ||
      !(number > 0 && number < 1e7))
    return std::nullopt;
  return static_cast<uint64_t>(number * std::pow(base, power + 1));
}

}  // namespace ranktap
