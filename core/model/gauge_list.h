// The gauges (what a region measures beside time) that can be chosen by name. Ranks and the
// settings parse a list of them with the same code.

#pragma once

#include <strings.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ranktap {

enum Gauge : uint32_t { kCpuGauge = 1, kMemoryGauge = 2, kFlopsGauge = 4 };

// The bits of a list such as "cpu, memory". Empty if a word is no gauge's name.
inline std::optional<uint32_t> ParseGauges(std::string_view list) {
  constexpr std::pair<std::string_view, uint32_t> kNames[] = {
      {"cpu", kCpuGauge},
      {"memory", kMemoryGauge},
      {"flops", kFlopsGauge},
      {"all", kCpuGauge | kMemoryGauge | kFlopsGauge},
      {"none", 0},
      {"", 0}};
  uint32_t gauges = 0;
  while (!list.empty()) {
    const std::string_view word = list.substr(0, list.find_first_of(", \t\r\n"));
    const auto* name = std::ranges::find_if(kNames, [word](const auto& known) {
      return known.first.size() == word.size() &&
             strncasecmp(known.first.data(), word.data(), word.size()) == 0;
    });
    if (name == std::end(kNames)) return std::nullopt;
    gauges |= name->second;
    list.remove_prefix(std::min(word.size() + 1, list.size()));
  }
  return gauges;
}

}  // namespace ranktap
