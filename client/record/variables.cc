#include "client/record/variables.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "client/record/notice.h"
#include "core/model/gauge_list.h"

namespace ranktap::record {
namespace {

bool Says(const char* variable, std::string_view word) {
  constexpr char kSpace[] = " \t\r\n";
  const char* text = std::getenv(variable);
  if (text == nullptr) return false;
  text += std::strspn(text, kSpace);
  return std::strcspn(text, kSpace) == word.size() &&
         strncasecmp(text, word.data(), word.size()) == 0;
}

}  // namespace

bool IsMeasured() {
  // A module system sets these to say where a package is.
  constexpr std::string_view kOfModules[] = {"RANKTAP_ROOT", "RANKTAP_DIR", "RANKTAP_PREFIX",
                                             "RANKTAP_VERSION"};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "="));
    if (name.starts_with("RANKTAP_") && std::ranges::count(kOfModules, name) == 0)
      return !IsDisabled();
  }
  return false;
}

bool IsDisabled() {
  constexpr std::string_view kYes[] = {"1", "yes", "y", "true", "t", "on"};
  return std::ranges::any_of(kYes,
                             [](std::string_view yes) { return Says("RANKTAP_DISABLE", yes); });
}

bool ReduceIs(std::string_view way) { return Says("RANKTAP_REDUCE", way); }

uint32_t GaugesOfRun() {
  const char* list = std::getenv("RANKTAP_GAUGES");
  const std::optional<uint32_t> gauges = ParseGauges(list == nullptr ? "" : list);
  if (!gauges)
    NoticeForJob("RANKTAP_GAUGES is not a list of cpu, memory and flops, so no gauge is read");
  return gauges.value_or(0);
}

}  // namespace ranktap::record
