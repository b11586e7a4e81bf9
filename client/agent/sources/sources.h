// The one list of sources. A Rank makes its own from it.

#pragma once

#include <memory>
#include <vector>

#include "client/agent/sources/source.h"

namespace ranktap::agent {

std::vector<std::unique_ptr<Source>> SourcesOf(const Subject& rank);

}  // namespace ranktap::agent
