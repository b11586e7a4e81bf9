#include "client/agent/proc/inside.h"

#include <elf.h>

#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/segment/observer.h"
#include "core/os/system.h"

namespace ranktap::agent {
namespace {

std::string MemfdCalled(const char* name) { return absl::StrCat("/memfd:", name, " (deleted)"); }

bool HasOpen(const fs::path& process, const std::string& file) {
  std::error_code error;
  for (fs::directory_iterator entry(process / "fd", error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::error_code closed; fs::read_symlink(entry->path(), closed) == file) return true;
  }
  return false;
}

// The kernel has then loaded no dynamic linker.
bool IsStatic(const fs::path& process) {
  const std::string entries = ReadFile(process / "auxv").value_or("");
  Elf64_auxv_t entry;
  for (size_t at = 0; at + sizeof entry <= entries.size(); at += sizeof entry) {
    std::memcpy(&entry, entries.data() + at, sizeof entry);
    if (entry.a_type == AT_BASE) return entry.a_un.a_val == 0;
  }
  return false;
}

}  // namespace

Inside Inside::Of(pid_t pid) {
  const fs::path process = absl::StrCat("/proc/", pid);
  const std::string maps = ReadFile(process / "maps").value_or("");
  const std::string segment = MemfdCalled(segment::kSegmentName);
  Inside inside = {.is_static = IsStatic(process)};
  for (absl::string_view line : absl::StrSplit(maps, '\n'))
    inside.has_mpi |= IsMpiLibrary(std::string(line.substr(line.rfind('/') + 1)));
  if (absl::StrContains(maps, segment) && !HasOpen(process, segment)) {
    inside.library = Library::kMeasuring;
  } else if (absl::StrContains(maps, MemfdCalled(segment::kUncountedName))) {
    inside.library = Library::kUncounted;
  } else if (absl::StrContains(maps, "/libranktap.so")) {
    inside.library = Library::kLoaded;
  }
  return inside;
}

bool IsMpiLibrary(const std::string& file_name) {
  return file_name.starts_with("libmpi.") || file_name.starts_with("libmpich.") ||
         file_name.starts_with("libmpi_");
}

}  // namespace ranktap::agent
