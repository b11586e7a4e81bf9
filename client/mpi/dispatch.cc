#include "client/mpi/dispatch.h"

#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "client/mpi/abi.h"
#include "client/mpi/backend.h"
#include "client/mpi/missing_symbols.h"
#include "client/mpi/modules.h"
#include "client/record/notice.h"
#include "client/record/pages.h"
#include "client/record/process.h"

namespace ranktap::mpi {
namespace {

const Backend* FindBackend() {
  // A library that was opened as libmpi.so shows its version only in the file behind the link.
  char path[PATH_MAX];
  if (MpiLibraryPath() == nullptr || realpath(MpiLibraryPath(), path) == nullptr) return nullptr;
  const bool is_open_mpi = MpiDefinition("ompi_mpi_comm_world") != nullptr;
  Abi abi = AbiOf(basename(MpiLibraryPath()), is_open_mpi);
  if (abi == Abi::kUnknown) abi = AbiOf(basename(path), is_open_mpi);
  const Backend* backend = abi == Abi::kOpenMpi ? &openmpi::kBackend
                           : abi == Abi::kMpich ? &mpich::kBackend
                                                : nullptr;
  if (backend != nullptr) return backend;

  static std::atomic<bool> said;
  if (record::IsMeasured() && !said.exchange(true)) {
    char text[200];
    std::snprintf(text, sizeof text, "MPI calls are not measured: %.100s %s", basename(path),
                  abi == Abi::kUnknown ? "has neither Open MPI's ABI nor MPICH's"
                                       : "is of an MPI that this ranktap was built without");
    record::NoticeForJob(text);
    record::MarkUncounted();
  }
  return nullptr;
}

const Backend* LoadedBackend() {
  static constinit std::atomic<const Backend*> found;
  if (found == nullptr) found = FindBackend();
  return found;
}

// Null for a Fortran symbol, and for any that we cannot wrap.
void* WrapperFor(std::string_view symbol, const void* next) {
  char profiling_name[64];
  std::snprintf(profiling_name, sizeof profiling_name, "%s%s",
                symbol.starts_with("MPI_") ? "P" : "", symbol.data());
  const void* bare = symbol.starts_with("mpi_") ? nullptr : MpiDefinition(profiling_name);
  if (bare == nullptr) return nullptr;
  // Another tool stands between us and MPI. It gets the call, and we get its call of PMPI.
  if (symbol.starts_with("MPI_") && !InSameModule(next, bare)) {
    if (const record::Arena* arena = record::ThisArena()) arena->Admit(segment::kAnotherTool);
    return nullptr;
  }
  const Backend* backend = LoadedBackend();
  return backend == nullptr ? nullptr : backend->wrapper_of(profiling_name);
}

}  // namespace

const Backend* RunningBackend() {
  const record::ErrnoKeeper keeper;
  const Backend* backend = LoadedBackend();
  return backend != nullptr && backend->is_running() ? backend : nullptr;
}

void* BindEntry(std::atomic<void*>& entry, const char* symbol) {
  const record::ErrnoKeeper keeper;
  if (std::strstr(symbol, "MPI_Init") != nullptr) HideMissingSymbols();
  void* next = NextDefinition(symbol);
  // The API needs to know whether MPI runs, even when nothing is measured.
  const bool is_needed = !record::IsDisabled() || std::strstr(symbol, "MPI_Init") != nullptr ||
                         std::strstr(symbol, "MPI_Finalize") != nullptr;
  void* wrapper = is_needed ? WrapperFor(symbol, next) : nullptr;
  if (wrapper == nullptr && next == nullptr) {
    // As the dynamic linker would have ended it.
    record::Notice("the program called %s, which none of its libraries defines", symbol);
    _exit(127);
  }
  return entry = wrapper != nullptr ? wrapper : next;
}

}  // namespace ranktap::mpi
