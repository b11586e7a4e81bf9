#include "cli/launch/installed_mpi.h"

#include <dlfcn.h>

#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/launch/program.h"
#include "client/mpi/abi.h"
#include "core/os/subprocess.h"

namespace ranktap::cli {
namespace {

// The first in the folder, or empty.
std::string MpiLibraryIn(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    for (const char* stem : {"libmpi.so", "libmpich.so", "libmpi_cray.so", "libmpi_ibm.so"}) {
      if (name.starts_with(stem) && !name.ends_with(".dbg")) return entry->path();
    }
  }
  return "";
}

std::string MpiLibraryBeside(const std::string& command) {
  std::error_code error;
  const fs::path program = fs::canonical(FindProgram(command).value_or(""), error);
  for (const char* folder : {"lib", "lib64", "lib/release"}) {
    std::string found = error ? "" : MpiLibraryIn(program.parent_path().parent_path() / folder);
    if (!found.empty()) return found;
  }
  return "";
}

}  // namespace

absl::StatusOr<std::vector<std::string>> MpiLibrariesOf(const fs::path& program) {
  // With this, the dynamic linker lists "NAME => PATH (ADDRESS)" and does not run the program.
  const std::vector<std::string> environment = {"LD_TRACE_LOADED_OBJECTS=1",
                                                "LD_LIBRARY_PATH=" + Variable("LD_LIBRARY_PATH")};
  const std::string listed = OutputOf({program}, absl::Seconds(30), environment).value_or("");
  std::vector<std::string> libraries;
  for (absl::string_view line : absl::StrSplit(listed, '\n')) {
    const std::pair<std::string, std::string> sides = absl::StrSplit(line, " => ");
    if (sides.second == "not found")
      return absl::NotFoundError(absl::StrCat(program.string(), " needs ",
                                              absl::StripAsciiWhitespace(sides.first),
                                              ", which is not found"));
    std::string path = sides.second.empty() ? sides.first : sides.second;
    path = std::string(absl::StripAsciiWhitespace(path.substr(0, path.rfind(" (0x"))));
    if (absl::StrContains(sides.first, "mpi")) libraries.push_back(path);
  }
  return libraries;
}

std::vector<std::string> MpiLibrariesNear(const std::string& launcher) {
  std::vector<std::string> libraries = {MpiLibraryBeside(launcher), MpiLibraryBeside("mpicc"), ""};
  const std::string search = Variable("LD_LIBRARY_PATH");
  for (absl::string_view folder : absl::StrSplit(search, ':', absl::SkipEmpty())) {
    if (libraries.back().empty()) libraries.back() = MpiLibraryIn(std::string(folder));
  }
  std::erase(libraries, "");
  if (!libraries.empty()) return libraries;
  return {"libmpi.so", "libmpi.so.40", "libmpi.so.12", "libmpich.so.12"};
}

absl::StatusOr<LoadedMpi> LoadedMpi::From(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY);
  if (handle == nullptr) return absl::NotFoundError(dlerror());
  const auto find = [handle](const char* symbol) { return dlsym(handle, symbol); };
  Dl_info place{};
  if (dladdr(find("PMPI_Init"), &place) == 0) return absl::NotFoundError(library + " is no MPI");
  std::error_code error;
  LoadedMpi mpi = {fs::canonical(place.dli_fname, error)};
  mpi.can_be_counted = mpi::AbiOf(find) != mpi::Abi::kUnknown;
  if (!mpi.can_be_counted) return mpi;
  char version[mpi::kLongestLibraryVersion] = "";
  int size = 0;
  reinterpret_cast<int (*)(char*, int*)>(find("PMPI_Get_library_version"))(version, &size);
  mpi.version = std::string(version, std::strcspn(version, ",\n"));
  std::ranges::replace(mpi.version, '\t', ' ');
  absl::RemoveExtraAsciiWhitespace(&mpi.version);
  return mpi;
}

}  // namespace ranktap::cli
