// Simple questions about a v1::Finding, which the collector and the commands must answer alike.

#pragma once

#include <string>

#include "absl/strings/ascii.h"
#include "ranktap/v1/diagnosis.pb.h"

namespace ranktap {

inline bool IsHang(v1::Finding::Kind kind) {
  return kind == v1::Finding::STALL || kind == v1::Finding::DEADLOCK ||
         kind == v1::Finding::MISMATCH;
}

inline bool IsUneven(v1::Finding::Kind kind) {
  return kind == v1::Finding::STRAGGLER || kind == v1::Finding::IMBALANCE;
}

inline bool StopsJob(const v1::Finding& finding) {
  return finding.end_ns() == 0 && (IsHang(finding.kind()) || finding.kind() == v1::Finding::CRASH);
}

// "time_limit".
inline std::string KindOf(const v1::Finding& finding) {
  return absl::AsciiStrToLower(v1::Finding::Kind_Name(finding.kind()));
}

}  // namespace ranktap
