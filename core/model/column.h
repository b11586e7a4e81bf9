// The figures that can be asked of a region, such as "time.max". The region API, region reports and
// exported tables use them. docs/regions.md lists them.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/model/table.h"

namespace ranktap {

enum class Unit : uint8_t { kCount, kNanoseconds, kBytes, kBytesPerSecond };
enum class Statistic : uint8_t { kSum, kMean, kMin, kMax };

struct Figure {
  std::string_view name;
  std::string_view heading;
  Unit unit;
  // Either a metric, which has a spread over ranks, or a formula of the totals, which has none.
  Metric metric{};
  double (*formula)(const Spreads&) = nullptr;
};

std::span<const Figure> AllFigures();
// Null if there is none.
const Figure* FigureNamed(std::string_view name);

// One statistic of one figure.
struct Column {
  // Reads "time" or "time.max". By itself a time means its mean, and anything else its sum.
  static std::optional<Column> Parse(std::string_view text);

  // A mean is over all `ranks`, and the extremes are over those that have the row.
  double Of(const Spreads& row, int ranks) const;
  // With its unit and, for an extreme among several ranks, the one that holds it.
  std::string Show(const Spreads& row, int ranks) const;
  std::string Heading() const;

  bool is_extreme() const { return statistic == Statistic::kMin || statistic == Statistic::kMax; }

  const Figure* figure;
  Statistic statistic;
};

}  // namespace ranktap
