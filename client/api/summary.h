// Readings of regions, which a program can merge over ranks, query and print. Profiler makes them,
// and the C API's calls in profiler_calls.cc use them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/model/column.h"
#include "core/model/path.h"
#include "core/model/region_report.h"
#include "core/model/table.h"

namespace ranktap::api {

// One rank's regions of one profiler, in the whole run and in each epoch.
struct Regions {
  // Less `baseline`, which is an earlier reading of the same; a row that has not changed is left
  // out.
  Regions Since(const Profile& baseline) const;
  void Merge(const Regions& other);

  Profile rows;
  Paths paths;
  uint32_t caveats = 0;
  uint64_t misuses = 0;
};

// The regions of one or more ranks at one moment, for a program to ask and print. A path is names
// between slashes, in which a backslash makes the next character plain; the empty one is the root.
class RegionSummary {
 public:
  RegionSummary(std::string title, Regions regions, int rank);

  // For another process of the same build.
  std::string Pack() const;
  // Takes in what another rank packed, or becomes it.
  void Merge(std::string_view packed);
  void Replace(std::string_view packed);

  // Only what happened in the epoch; empty if there is none.
  std::optional<RegionSummary> InEpoch(std::string_view path) const;

  int ranks() const { return ranks_; }
  // Null if no rank has it.
  const Spreads* Find(std::string_view path) const;
  // The totals of all the regions of a name below `path`; of no ranks if there is none.
  Spreads SumOf(std::string_view name, std::string_view path) const;
  std::string Report(const RegionView& view) const;

 private:
  std::string title_;
  uint64_t epoch_ = 0;
  Summary rows_;
  Paths paths_;
  int ranks_ = 1;
  uint32_t caveats_ = 0;
  uint64_t misuses_ = 0;
};

}  // namespace ranktap::api
