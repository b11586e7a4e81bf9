// Checks and error reports shared by the files of this folder that implement the C API and the
// Kokkos hooks.

#pragma once

#include <cstddef>
#include <string_view>

#include "client/record/process.h"
#pragma GCC visibility push(default)
#include "ranktap.h"
#pragma GCC visibility pop

namespace ranktap::api {

// The part of a ranktap_profiler that its regions need.
struct Identity {
  segment::Offset profiler = 0;  // Zero for the default one, and in a process that records nothing.
};

inline segment::Offset OffsetOf(const ranktap_profiler* profiler) {
  return profiler == nullptr ? 0 : reinterpret_cast<const Identity*>(profiler)->profiler;
}

inline bool IsBad(const char* name) { return name == nullptr || *name == '\0'; }

// Counts it, warns the first time, and returns `error`. `what` is "region", say.
[[gnu::cold]] int Misuse(int error, const char* what, std::string_view name = {});

inline int ErrorOf(record::Fit fit, const char* what, std::string_view name) {
  if (fit == record::Fit::kInnermost) return RANKTAP_OK;
  return Misuse(fit == record::Fit::kOuter ? RANKTAP_MISNESTED : RANKTAP_NOT_OPEN, what, name);
}

}  // namespace ranktap::api
