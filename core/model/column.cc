#include "core/model/column.h"

#include <algorithm>
#include <cmath>

#include "core/text/text.h"

namespace ranktap {
namespace {

constexpr std::string_view kStatistics[] = {"sum", "mean", "min", "max"};

template <Metric kMetric>
double Total(const Spreads& row) {
  return NumberIn(row[kMetric].total, kMetric);
}

template <Metric kPart, Metric kWhole>
double Ratio(const Spreads& row) {
  return Total<kWhole>(row) > 0 ? Total<kPart>(row) / Total<kWhole>(row) : 0;
}

double OpenCalls(const Spreads& row) {
  return std::max(Total<kCalls>(row) - Total<kEndedCalls>(row), 0.0);
}

double Deviation(const Spreads& row) {
  // Or rounding to whole nanoseconds would show as a deviation.
  if (row[kShortestCall].total == row[kLongestCall].total) return 0;
  const double mean = Ratio<kEndedTime, kEndedCalls>(row);
  return std::sqrt(std::max(Ratio<kSquaredTime, kEndedCalls>(row) - mean * mean, 0.0));
}

double Bandwidth(const Spreads& row) { return 1e9 * Ratio<kAccessedBytes, kTime>(row); }
double RanksWithIt(const Spreads& row) { return static_cast<double>(row.ranks); }

constexpr Figure kFigures[] = {
    {"calls", "calls", Unit::kCount, kCalls},
    {"open_calls", "open", Unit::kCount, {}, OpenCalls},
    {"ranks", "ranks", Unit::kCount, {}, RanksWithIt},
    {"time", "time", Unit::kNanoseconds, kTime},
    {"own_time", "own time", Unit::kNanoseconds, kSelfTime},
    {"own_mpi_time", "own MPI", Unit::kNanoseconds, kMpiTime},
    {"own_io_time", "own I/O", Unit::kNanoseconds, kIoTime},
    {"shortest_call", "shortest", Unit::kNanoseconds, {}, Total<kShortestCall>},
    {"longest_call", "longest", Unit::kNanoseconds, {}, Total<kLongestCall>},
    {"mean_call", "mean call", Unit::kNanoseconds, {}, Ratio<kEndedTime, kEndedCalls>},
    {"call_deviation", "deviation", Unit::kNanoseconds, {}, Deviation},
    {"own_sent_messages", "own sends", Unit::kCount, kSentMessages},
    {"own_sent_bytes", "own sent", Unit::kBytes, kSentBytes},
    {"own_received_messages", "own receives", Unit::kCount, kReceivedMessages},
    {"own_received_bytes", "own received", Unit::kBytes, kReceivedBytes},
    {"cpu_time", "CPU", Unit::kNanoseconds, kCpuTime},
    {"resident_change", "resident", Unit::kBytes, kResidentChange},
    {"virtual_change", "virtual", Unit::kBytes, kVirtualChange},
    {"peak_change", "peak", Unit::kBytes, kPeakChange},
    {"flops", "flops", Unit::kCount, kFlops},
    {"accesses", "accesses", Unit::kCount, kAccesses},
    {"accessed_bytes", "accessed", Unit::kBytes, kAccessedBytes},
    {"gflops", "Gflop/s", Unit::kCount, {}, Ratio<kFlops, kTime>},
    {"bandwidth", "bandwidth", Unit::kBytesPerSecond, {}, Bandwidth},
    {"intensity", "flop/B", Unit::kCount, {}, Ratio<kFlops, kAccessedBytes>},
    {"gauge", "gauge", Unit::kCount, kOwnGauge},
};

Statistic UsualStatisticOf(const Figure& figure) {
  return figure.unit == Unit::kNanoseconds ? Statistic::kMean : Statistic::kSum;
}

}  // namespace

std::span<const Figure> AllFigures() { return kFigures; }

const Figure* FigureNamed(std::string_view name) {
  const auto* figure = std::ranges::find(kFigures, name, &Figure::name);
  return figure == std::end(kFigures) ? nullptr : figure;
}

std::optional<Column> Column::Parse(std::string_view text) {
  std::string lower(text);
  for (char& c : lower)
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c == '-' ? '_' : c;
  const std::vector<std::string_view> parts = Split(lower, ". \t");
  const Figure* figure = parts.empty() || parts.size() > 2 ? nullptr : FigureNamed(parts[0]);
  if (figure == nullptr) return std::nullopt;
  if (parts.size() == 1) return Column{figure, UsualStatisticOf(*figure)};
  const auto* statistic = std::ranges::find(kStatistics, parts[1]);
  if (statistic == std::end(kStatistics) || figure->formula != nullptr) return std::nullopt;
  return Column{figure, static_cast<Statistic>(statistic - kStatistics)};
}

double Column::Of(const Spreads& row, int ranks) const {
  if (figure->formula != nullptr) return figure->formula(row);
  const Spread& spread = row[figure->metric];
  if (is_extreme())
    return NumberIn(statistic == Statistic::kMin ? spread.min : spread.max, figure->metric);
  return NumberIn(spread.total, figure->metric) /
         (statistic == Statistic::kMean ? std::max(ranks, 1) : 1);
}

std::string Column::Show(const Spreads& row, int ranks) const {
  const double value = Of(row, ranks);
  if (value == 0 && !is_extreme()) return "-";
  const bool is_exact =
      figure->formula == nullptr && statistic == Statistic::kSum && !IsReal(figure->metric);
  std::string text;
  switch (figure->unit) {
    case Unit::kCount:
      text = is_exact ? FormatCount(row[figure->metric].total) : FormatNumber(value);
      break;
    case Unit::kNanoseconds:
      text = FormatTime(value);
      break;
    case Unit::kBytes:
    case Unit::kBytesPerSecond:
      text = FormatBytes(value) + (figure->unit == Unit::kBytes ? "" : "/s");
      break;
  }
  if (!is_extreme() || ranks <= 1) return text;
  const Spread& spread = row[figure->metric];
  return text + " [" +
         std::to_string(statistic == Statistic::kMin ? spread.min_rank : spread.max_rank) + "]";
}

std::string Column::Heading() const {
  if (statistic == UsualStatisticOf(*figure)) return std::string(figure->heading);
  return std::string(kStatistics[static_cast<size_t>(statistic)])
      .append(" ")
      .append(figure->heading);
}

}  // namespace ranktap
