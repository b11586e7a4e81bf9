#pragma once

#include <string_view>

namespace ranktap::mpi {

// Whether RANKTAP_REDUCE says `way`.
bool ReduceIs(std::string_view way);

}  // namespace ranktap::mpi
