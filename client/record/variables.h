// The RANKTAP_ environment variables that the rank library reads for itself. core/config/settings
// declares them.

#pragma once

#include <cstdint>
#include <string_view>

namespace ranktap::record {

// Whether the user has asked for measurement, by setting a RANKTAP_ variable.
bool IsMeasured();
// Whether RANKTAP_DISABLE says so.
bool IsDisabled();
// Whether RANKTAP_REDUCE says `way`.
bool ReduceIs(std::string_view way);
// The bits of RANKTAP_GAUGES; none, with a notice, if it makes no sense.
uint32_t GaugesOfRun();

}  // namespace ranktap::record
