#include "client/agent/stacks/code.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/agent/proc/inside.h"
#include "client/agent/stacks/script_stack.h"
#include "core/os/status.h"
#include "core/os/system.h"

namespace ranktap::agent {
namespace {

constexpr char kDeleted[] = " (deleted)";

// The kernel gives every process the same, so ours will do.
Descriptor CopyOfVdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  Descriptor file(memfd_create("vdso", MFD_CLOEXEC));
  if (header == nullptr) return Descriptor();
  const size_t size = header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;
  WriteAll(*file, {reinterpret_cast<const char*>(header), size}, "").IgnoreError();
  return file;
}

}  // namespace

Descriptor Mappings::Mapping::Open(pid_t pid) const {
  if (path == "[vdso]") return CopyOfVdso();
  const std::string process = absl::StrCat("/proc/", pid);
  std::error_code error;
  if (is_deleted && fs::read_symlink(process + "/exe", error) != path + kDeleted)
    return Descriptor();
  // In a container, the path may mean another file than it does here.
  const bool is_alive = fs::exists(process + "/root", error);
  const std::string file = is_deleted ? process + "/exe"
                           : is_alive ? process + "/root" + path
                                      : path;
  return Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
}

absl::StatusOr<Mappings> Mappings::Of(pid_t pid) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(absl::StrCat("/proc/", pid, "/maps")));
  return In(text, pid);
}

Mappings Mappings::In(const std::string& text, pid_t pid) {
  Mappings all;
  all.pid_ = pid;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    // START-END PERMISSIONS OFFSET DEVICE INODE PATH
    const size_t permissions = line.find(' ') + 1;
    if (line.size() < permissions + 4 || line[permissions + 2] != 'x') continue;
    Mapping mapping;
    int path_at = 0;
    std::sscanf(std::string(line).c_str(),
                "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n", &mapping.start,
                &mapping.end, &mapping.file_offset, &mapping.inode, &path_at);
    absl::string_view path = line.substr(path_at);
    mapping.is_deleted = absl::ConsumeSuffix(&path, kDeleted);
    mapping.path = std::string(path);
    all.has_interpreter_ |= IsInterpreter(mapping.path);
    if (path_at > 0 && !path.empty()) all.mappings_.push_back(std::move(mapping));
  }
  return all;
}

std::string Mappings::MpiLibrary() const {
  for (const Mapping& mapping : mappings_) {
    std::string name = fs::path(mapping.path).filename();
    if (IsMpiLibrary(name)) return name;
  }
  return "";
}

const Mappings::Mapping* Mappings::At(uint64_t address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

Module& Modules::Behind(const Mappings::Mapping& mapping, pid_t pid) {
  Module*& module = latest_[{mapping.path, mapping.inode}];
  if (module != nullptr && module->IsCurrent()) return *module;
  Module fresh(mapping.path, mapping.Open(pid));
  // Modules are kept for good, so a file that stays unreadable gets just one.
  if (module == nullptr || *module || fresh) module = &modules_.emplace_back(std::move(fresh));
  return *module;
}

}  // namespace ranktap::agent
