#include "cli/launch/program.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/os/descriptor.h"

namespace ranktap::cli {

absl::StatusOr<fs::path> FindProgram(const std::string& name) {
  const std::string search = std::getenv("PATH") == nullptr ? "/bin:/usr/bin" : Variable("PATH");
  absl::Status failure =
      absl::NotFoundError(absl::StrCat(name, ": command not found; check its name and your PATH"));
  for (absl::string_view folder : absl::StrSplit(absl::StrContains(name, '/') ? "" : search, ':')) {
    fs::path path = fs::path(std::string(folder)) / name;
    std::error_code error;
    if (!fs::is_regular_file(path, error)) continue;
    if (access(path.c_str(), X_OK) == 0) return path;
    failure = absl::PermissionDeniedError(
        absl::StrCat(path.string(), " is not executable; try chmod +x"));
  }
  return failure;
}

std::optional<Linkage> LinkageOf(const fs::path& program) {
  const Descriptor file(open(program.c_str(), O_RDONLY | O_CLOEXEC));
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(*file, ELF_C_READ_MMAP, nullptr),
                                                elf_end);
  if (elf_kind(elf.get()) != ELF_K_ELF) return std::nullopt;

  Linkage linkage;
  GElf_Phdr part;
  GElf_Ehdr file_header{};
  bool is_program =
      gelf_getehdr(elf.get(), &file_header) != nullptr && file_header.e_type == ET_EXEC;
  for (int i = 0; gelf_getphdr(elf.get(), i, &part) != nullptr; ++i)
    linkage.has_interpreter |= part.p_type == PT_INTERP;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) continue;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(elf_getdata(section, nullptr), i, &entry) != nullptr; ++i) {
      is_program |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0;
      const char* name = entry.d_tag == DT_NEEDED
                             ? elf_strptr(elf.get(), header.sh_link, entry.d_un.d_val)
                             : nullptr;
      if (name != nullptr) linkage.libraries.emplace_back(name);
    }
  }
  linkage.is_static = is_program && !linkage.has_interpreter;
  return linkage;
}

std::optional<std::string> FirstStaticProgram(const std::vector<std::string>& command) {
  for (const std::string& word : command) {
    const absl::StatusOr<fs::path> program = FindProgram(word);
    const std::optional<Linkage> linkage = program.ok() ? LinkageOf(*program) : std::nullopt;
    if (linkage && linkage->is_static) return word;
  }
  return std::nullopt;
}

}  // namespace ranktap::cli
