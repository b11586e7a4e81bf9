#include "client/agent/sources/sources.h"

#include "client/agent/sources/process_source.h"

namespace ranktap::agent {

std::vector<std::unique_ptr<Source>> SourcesOf(const Subject& rank) {
  std::vector<std::unique_ptr<Source>> sources;
  sources.push_back(std::make_unique<ProcessSource>(rank));
  return sources;
}

}  // namespace ranktap::agent
