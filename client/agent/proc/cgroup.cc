#include "client/agent/proc/cgroup.h"

#include <unistd.h>

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/agent/proc/kernel_file.h"
#include "core/model/hash.h"

namespace ranktap::agent {

Cgroup Cgroup::Of(pid_t pid, const std::string& controller, const fs::path& root) {
  Cgroup found;
  const std::string lines = ReadFile(root / absl::StrCat("proc/", pid, "/cgroup")).value_or("");
  for (absl::string_view line : absl::StrSplit(lines, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    // Where both versions are mounted, a controller is with the first.
    if (fields.size() != 3 || found.is_version_1) continue;
    found.is_version_1 = absl::StrContains("," + fields[1] + ",", "," + controller + ",");
    if (!found.is_version_1 && !fields[1].empty()) continue;
    found.folders = {root / (found.is_version_1 ? "sys/fs/cgroup/" + controller : "sys/fs/cgroup")};
    for (const fs::path& name : fs::path(fields[2]).relative_path())
      found.folders.insert(found.folders.begin(), found.folders.front() / name);
  }
  return found;
}

MemoryCgroup::MemoryCgroup(pid_t pid)
    : cgroup_(Cgroup::Of(pid, "memory")), kills_before_(Kills()) {}

MemoryCgroup::Limit MemoryCgroup::TightestLimit() const {
  Limit limit = {static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize(), 0};
  for (const fs::path& folder : cgroup_.folders) {
    const std::string text =
        ReadFile(folder / (cgroup_.is_version_1 ? "memory.limit_in_bytes" : "memory.max"))
            .value_or("");
    // Of equal limits, the outermost is shared by the most.
    if (uint64_t bytes = 0; absl::SimpleAtoi(text, &bytes) && bytes <= limit.bytes)
      limit = {bytes, Hash(folder.native())};
  }
  return limit;
}

uint64_t MemoryCgroup::Kills() const {
  if (cgroup_.folders.empty()) return 0;
  const char* file = cgroup_.is_version_1 ? "memory.oom_control" : "memory.events";
  return NumberAfter(ReadFile(cgroup_.folders.front() / file).value_or(""), "\noom_kill ");
}

}  // namespace ranktap::agent
