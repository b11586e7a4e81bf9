// Puts into words what a rank's figures cannot show. The agent's Rank and the region API's
// RegionSummary pass these sentences on to the user.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ranktap::segment {

// A sentence for each of a Header's caveats, and one for its misuses.
std::vector<std::string> NoticesOf(uint32_t caveats, uint64_t misuses);

}  // namespace ranktap::segment
