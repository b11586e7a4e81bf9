// A window, which is what changed on some nodes in some periods, in the form in which it is merged.
// Agents build and merge windows; the Outbox and the collector's store merge them further.

#pragma once

#include <cstdint>
#include <vector>

#include "core/model/table.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap {

// See v1::Window.
struct Window {
  static Window Decode(const v1::Window& encoded);
  v1::Window Encode() const;

  // Takes in other nodes of the same periods, or the same nodes in other periods.
  void Merge(const Window& other);

  // The vitals of all its ranks together.
  Figures Total() const;

  int64_t first_period = 0;
  int64_t last_period = 0;
  std::vector<uint64_t> nodes;  // Sorted. Empty in a window that covers nothing yet.
  Summary rows;
  Profile vitals;
  Summary samples;
  Profile sites;
};

}  // namespace ranktap
