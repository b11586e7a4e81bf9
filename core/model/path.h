// Paths: the names of a table's rows, each a kind and a name under a parent. Ranks, agents, the
// collector and the commands all identify a row by its path's id. See v1::Path, whose ids these
// are.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/model/hash.h"

namespace ranktap {

// The numbers of v1::Kind.
enum class PathKind : uint8_t {
  kNone,
  kRegion,
  kFunction,
  kSite,
  kPeers,
  kSizes,
  kDurations,
  kCommunicator,
  kEpoch,
  kProfiler,
  kValue,
  kName,
  kTargets,
  kFile,
  kThread,
  kIdleThreads,
};

inline uint64_t PathId(uint64_t parent, PathKind kind, std::string_view name, uint64_t offset = 0) {
  return Mix(Mix(Mix(parent, static_cast<uint64_t>(kind)), Hash(name)), offset);
}

// The root region of an epoch or, for zero, of the whole run.
inline uint64_t RootId(uint64_t epoch = 0) { return PathId(epoch, PathKind::kRegion, ""); }

// The name of the value that ranktap_progress sets.
inline constexpr std::string_view kProgressName = "(progress)";

// The name that stands for all those past a cap.
inline constexpr std::string_view kOther = "(other)";

// The indexes of rows of kIdleThreads.
inline constexpr int kInSerialCode = 0;
inline constexpr int kInUnevenCode = 1;

// What stands for a file that cannot be named.
inline constexpr char kUnknownFile[] = "(unknown file)";

// Its time is I/O, and its bytes are read and written.
inline bool IsFileFunction(std::string_view name) { return name.starts_with("MPI_File_"); }

struct Path {
  uint64_t id() const { return PathId(parent, kind, name, offset); }
  // Regions hang from it.
  bool is_root() const {
    return kind == PathKind::kProfiler || (kind == PathKind::kRegion && name.empty());
  }

  // What stands for it past a cap, given what stands for its parent. Kinds that have few names keep
  // theirs. A value has nothing that could stand for it.
  std::optional<Path> Folded(uint64_t folded_parent) const {
    const bool keeps_name = name.empty() || kind == PathKind::kFunction ||
                            (kind == PathKind::kValue && name == kProgressName);
    if (kind == PathKind::kValue && !keeps_name) return std::nullopt;
    return Path{folded_parent, kind, keeps_name ? name : std::string(kOther)};
  }

  uint64_t parent = 0;
  PathKind kind = PathKind::kNone;
  std::string name;
  uint64_t offset = 0;
};

// By id.
using Paths = std::unordered_map<uint64_t, Path>;

}  // namespace ranktap
