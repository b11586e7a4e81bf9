// How often the program has passed a site in its main loop. That is no count of its own steps.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/report/sections.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

std::string Rate(double per_second) {
  return FormatNumber(per_second < 100 ? per_second : std::round(per_second));
}

// "down 60% from the first third of the run to the last, in ", or empty for a short run. The first
// and the last bar are left out, since they have the start-up and the end.
std::string ChangeIn(const v1::Pulse& pulse) {
  std::vector<float> rates(pulse.per_second().begin(), pulse.per_second().end());
  std::erase_if(rates, [](float rate) { return rate < 0; });
  const ptrdiff_t third = (std::ssize(rates) - 2) / 3;
  if (third < 2) return "";
  const double first = std::accumulate(rates.begin() + 1, rates.begin() + 1 + third, 0.0);
  const double last = std::accumulate(rates.rbegin() + 1, rates.rbegin() + 1 + third, 0.0);
  if (first == 0) return "";
  return absl::StrCat(
      std::abs(last / first - 1) < 0.1
          ? "within 10%"
          : (last < first ? "down " : "up ") + FormatShare(std::abs(last - first), first),
      " from the first third of the run to the last, in ");
}

}  // namespace

std::string PulseSection(const ReportData& data, const ReportOptions& /*options*/) {
  constexpr int kOthersShown = 3;
  const v1::Pulse& pulse = data.pulse;
  if (pulse.per_second().empty()) return "";
  const float most = std::max(std::ranges::max(pulse.per_second()), 1e-9F);
  std::string bars;
  for (float rate : pulse.per_second()) bars += rate < 0 ? " " : BarOf(rate / most);
  std::string others;
  for (int shown = 0; const v1::Pulse::Site& site : pulse.sites()) {
    if (site.name() != pulse.site().name() && ++shown <= kOthersShown)
      absl::StrAppend(&others, shown == 1 ? "--pulse counts another site, such as " : "; ",
                      site.name(), " (", Rate(site.per_second()), ")");
  }
  const std::string wanted = absl::AsciiStrToLower(absl::StripAsciiWhitespace(data.job.pulse()));
  const bool is_found =
      std::any_of(pulse.sites().begin(), pulse.sites().end(), [&](const v1::Pulse::Site& site) {
        return absl::StrContains(absl::AsciiStrToLower(site.name()), wanted);
      });
  if (!is_found)
    absl::StrAppend(&others, others.empty() ? "" : ". ", "The run's own --pulse, \"",
                    data.job.pulse(), "\", names no such site.");
  return absl::StrCat(
      Wrap("", absl::StrCat("PULSE: ", ChangeIn(pulse), "calls a second of ", pulse.site().name())),
      bars, "\n",
      Wrap("", absl::StrCat(Rate(pulse.site().per_second()), " on average and ", Rate(most),
                            " at most, with a bar for each ", FormatTime(pulse.step_ns()), ". ",
                            others)));
}

}  // namespace ranktap::cli
