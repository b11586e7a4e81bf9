// ranktap-agent. The first rank of a job on a node starts it, with a listening socket and with all
// signals blocked. They stay so: it must outlast the signals that end a job, to report that end.
// The `ranktap` command starts it for ranks that do not have the library; see observe.h.

#include <cstdio>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "client/agent/agent.h"
#include "client/agent/observe.h"
#include "client/agent/stacks/module.h"
#include "core/wire/channel.h"

int main(int argc, char** argv) {
  uint64_t job_key = 0;
  const auto request = ranktap::agent::ObserveRequest::FromWords(std::span(argv, argc).subspan(1));
  if (!request && (argc != 2 || !absl::SimpleHexAtoi(argv[1], &job_key))) {
    std::fputs("ranktap-agent is started by a job's ranks; see `ranktap run --help`\n", stderr);
    return 2;
  }
  ranktap::agent::SurviveShrinkingFiles();
  const ranktap::Settings settings = ranktap::SettingsFromEnvironment();
  if (settings.home.empty() || chdir("/") != 0) return 1;
  ranktap::RaiseDescriptorLimit();
  if (request) {
    ranktap::agent::Observe(*request, settings);
    return 0;
  }
  ranktap::SetUpLibraries();
  ranktap::agent::Agent agent(job_key, ranktap::Descriptor(ranktap::segment::kListenerDescriptor),
                              settings);
  agent.Run();
  std::_Exit(0);  // gRPC may take seconds to shut down, and has nothing left to send.
}
