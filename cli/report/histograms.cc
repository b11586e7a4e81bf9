#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "cli/report/sections.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

// Bucket b holds the values below 2^b that no lower one holds.
using Buckets = std::array<uint64_t, 65>;

struct Sparkline {
  std::string low;
  std::string bars_and_high;
};

// "8 B ▂█▁ ▃ 256 B": a bar for each doubling, between the bounds of all values. Of a range that is
// too wide, each bar holds several.
Sparkline SparklineOf(const std::vector<const Rows::Row*>& rows, std::string (*format)(Quantity)) {
  constexpr int kMostBars = 16;
  int first = 64;
  int last = 0;
  for (const Rows::Row* row : rows) {
    first = std::min<int>(first, std::clamp<int64_t>(row->about.index(), 0, 64));
    last = std::max<int>(last, std::clamp<int64_t>(row->about.index(), 0, 64));
  }
  if (rows.empty()) return {};
  const int per_bar = (last - first) / kMostBars + 1;
  Buckets bars{};
  for (const Rows::Row* row : rows)
    bars[(std::clamp<int64_t>(row->about.index(), 0, 64) - first) / per_bar] +=
        row->figures[kCalls].total;
  const auto most = static_cast<double>(*std::max_element(bars.begin(), bars.end()));
  std::string line;
  for (int bar = 0; bar <= (last - first) / per_bar; ++bar)
    line += bars[bar] == 0 ? " " : BarOf(static_cast<double>(bars[bar]) / most);
  return {format(first == 0 ? 0 : std::ldexp(1, first - 1)),
          absl::StrCat(line, " ", format(last == 0 ? 0 : std::ldexp(1, last)))};
}

}  // namespace

std::string HistogramsSection(const ReportData& data, const ReportOptions& options) {
  const auto functions = data.rows.Children(data.rows.top(), v1::KIND_FUNCTION, options.order);
  TextTable table({"function", ">sizes", "", ">durations", ""});
  for (size_t i = 0; i < std::min(functions.size(), options.top); ++i) {
    const v1::Row& function = functions[i]->about;
    const Sparkline sizes =
        SparklineOf(data.rows.Children(function.id(), v1::KIND_SIZES), FormatBytes);
    const Sparkline durations =
        SparklineOf(data.rows.Children(function.id(), v1::KIND_DURATIONS), FormatTime);
    if (!durations.low.empty())
      table.Add({function.name(), sizes.low, sizes.bars_and_high, durations.low,
                 durations.bars_and_high});
  }
  return Titled("SIZES AND DURATIONS: how many fall in each step of a logarithmic scale", table, 0);
}

}  // namespace ranktap::cli
