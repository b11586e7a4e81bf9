#include "client/agent/sources/sources.h"

#include "client/agent/sources/account_source.h"
#include "client/agent/sources/gpu_source.h"
#include "client/agent/sources/node_source.h"
#include "client/agent/sources/polling_source.h"
#include "client/agent/sources/process_source.h"

namespace ranktap::agent {

std::vector<std::unique_ptr<Source>> SourcesOf(const Subject& rank) {
  std::vector<std::unique_ptr<Source>> sources;
  sources.push_back(std::make_unique<ProcessSource>(rank));
  if (rank.view != nullptr) sources.push_back(std::make_unique<PollingSource>(*rank.view));
  if (rank.watches.account != nullptr) sources.push_back(std::make_unique<AccountSource>(rank));
  if (rank.watches.node != nullptr) sources.push_back(std::make_unique<NodeSource>(rank));
  if (rank.watches.gpus != nullptr && rank.watches.gpus->Add(rank.process))
    sources.push_back(std::make_unique<GpuSource>(rank));
  return sources;
}

}  // namespace ranktap::agent
