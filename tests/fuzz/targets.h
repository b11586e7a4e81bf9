// Each parser of ours, as something that libFuzzer can call. tools/fuzz runs them.

#pragma once

#include <span>
#include <string>
#include <vector>

namespace ranktap::fuzz {

struct Target {
  const char* name;
  void (*run)(const std::string& input);
  std::vector<std::string> (*seeds)();
};

std::span<const Target> Targets();

}  // namespace ranktap::fuzz
