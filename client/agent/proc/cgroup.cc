#include "client/agent/proc/cgroup.h"

#include <unistd.h>

#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/model/hash.h"

namespace ranktap::agent {

MemoryCgroup::MemoryCgroup(pid_t pid) {
  const std::string lines = ReadFile(absl::StrCat("/proc/", pid, "/cgroup")).value_or("");
  for (absl::string_view line : absl::StrSplit(lines, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    // Where both versions are mounted, memory is with the first.
    if (fields.size() != 3 || is_version_1_ || (fields[1] != "memory" && !fields[1].empty()))
      continue;
    is_version_1_ = fields[1] == "memory";
    folder_ = absl::StrCat("/sys/fs/cgroup", is_version_1_ ? "/memory" : "", fields[2]);
  }
  kills_before_ = Kills();
}

MemoryCgroup::Limit MemoryCgroup::TightestLimit() const {
  Limit limit = {static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize(), 0};
  for (fs::path folder = folder_; folder.native().starts_with("/sys/fs/cgroup");
       folder = folder.parent_path()) {
    const std::string text =
        ReadFile(folder / (is_version_1_ ? "memory.limit_in_bytes" : "memory.max")).value_or("");
    // Of equal limits, the outermost is shared by the most.
    if (uint64_t bytes = 0; absl::SimpleAtoi(text, &bytes) && bytes <= limit.bytes)
      limit = {bytes, Hash(folder.native())};
  }
  return limit;
}

uint64_t MemoryCgroup::Kills() const {
  constexpr absl::string_view kField = "\noom_kill ";
  const std::string events =
      ReadFile(folder_ / (is_version_1_ ? "memory.oom_control" : "memory.events")).value_or("");
  const size_t at = absl::string_view(events).find(kField);
  return at == std::string::npos ? 0
                                 : std::strtoull(events.c_str() + at + kField.size(), nullptr, 10);
}

}  // namespace ranktap::agent
