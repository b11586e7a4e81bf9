// The result of a probe, a process that `ranktap doctor` starts in place of each rank to try the
// way from its node to the collector. probe.cc prints it as JSON, and doctor.cc reads it.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace ranktap::cli {

// Comes before a probe's JSON, among whatever else a launcher prints.
inline constexpr char kProbeMark[] = "ranktap-probe ";

// What one process found. Each text says what is wrong and what to do.
struct Probe {
  std::string node;
  int64_t unix_seconds = 0;
  std::vector<std::string> failures;
  std::vector<std::string> warnings;
  std::vector<std::string> counted_mpis;  // Those that it tried and can count.
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probe, node, unix_seconds, failures, warnings, counted_mpis)

}  // namespace ranktap::cli
