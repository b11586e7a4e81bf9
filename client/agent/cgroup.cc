#include "client/agent/cgroup.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace ranktap::agent {

OomWitness::OomWitness(pid_t pid) {
  const std::string lines = ReadFile(absl::StrCat("/proc/", pid, "/cgroup")).value_or("");
  for (absl::string_view line : absl::StrSplit(lines, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    // Where both versions are mounted, memory is with the first.
    if (fields[1] == "memory")
      events_ = "/sys/fs/cgroup/memory" + fields[2] + "/memory.oom_control";
    if (fields[1].empty() && events_.empty())
      events_ = "/sys/fs/cgroup" + fields[2] + "/memory.events";
  }
  kills_before_ = Kills();
}

uint64_t OomWitness::Kills() const {
  constexpr absl::string_view kField = "\noom_kill ";
  const std::string events = ReadFile(events_).value_or("");
  const size_t at = absl::string_view(events).find(kField);
  return at == std::string::npos ? 0
                                 : std::strtoull(events.c_str() + at + kField.size(), nullptr, 10);
}

}  // namespace ranktap::agent
