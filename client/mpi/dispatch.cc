#include "client/mpi/dispatch.h"

#include <unistd.h>

#include <cstdio>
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
  if (MpiLibraryPath() == nullptr) return nullptr;
  switch (AbiOf(MpiDefinition)) {
    case Abi::kOpenMpi:
      return &open_mpi::kBackend;
    case Abi::kMpich:
      return &mpich::kBackend;
    case Abi::kStandard:
      return &standard::kBackend;
    case Abi::kUnknown:
      break;
  }
  static std::atomic<bool> said;
  if (record::IsMeasured() && !said.exchange(true)) {
    char text[300];
    std::snprintf(text, sizeof text, "MPI calls are not measured: %.100s %s",
                  basename(MpiLibraryPath()), kUnknownAbi);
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
  const auto has = [symbol](const char* part) { return std::strstr(symbol, part) != nullptr; };
  if (has("MPI_Init") || has("MPI_Session_init")) HideMissingSymbols();
  void* next = NextDefinition(symbol);
  // The API needs to know whether MPI runs, even when nothing is measured.
  const bool is_needed =
      !record::IsDisabled() || has("MPI_Init") || has("MPI_Finalize") || has("MPI_Session");
  void* wrapper = is_needed ? WrapperFor(symbol, next) : nullptr;
  if (wrapper == nullptr && next == nullptr) {
    // As the dynamic linker would have ended it.
    record::Notice("the program called %s, which none of its libraries defines", symbol);
    _exit(127);
  }
  return entry = wrapper != nullptr ? wrapper : next;
}

}  // namespace ranktap::mpi
