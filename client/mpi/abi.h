// Tells which binary interface (ABI) an MPI library has, from what it defines and says of itself.
// Its file's name plays no part. dispatch.cc picks the wrappers by it, and `ranktap doctor` asks it
// of the MPIs that it finds.

#pragma once

#include <cstddef>
#include <cstdint>

namespace ranktap::mpi {

enum class Abi : uint8_t { kUnknown, kOpenMpi, kMpich, kStandard };

// Follows a library's name, to say why it is not measured.
inline constexpr char kUnknownAbi[] =
    "has neither Open MPI's ABI nor MPICH's nor the standard one, or is older than MPI 3.1";

// The room that MPI_Get_library_version needs in any of them.
inline constexpr size_t kLongestLibraryVersion = 8192;

// `find(symbol)` gives the library's definition, or null. It need not have been initialised.
// Wrappers for the wrong ABI would crash the job, so whatever is in doubt is unknown.
Abi AbiOf(const auto& find) {
  const auto version_from = [&](const char* function) {
    int major = 0;
    int minor = 0;
    if (void* ask = find(function)) reinterpret_cast<int (*)(int*, int*)>(ask)(&major, &minor);
    return major * 10 + minor;
  };
  // Older ones laid their statuses out in other ways.
  if (version_from("PMPI_Get_version") < 31) return Abi::kUnknown;
  // The marks are symbols that each ABI's mpi.h makes programs refer to.
  const bool is_mpich = find("MPIR_Dup_fn") != nullptr;
  const bool has_f2c = find("PMPI_Comm_f2c") != nullptr;
  // A library of the standard ABI may be built on one that has Open MPI's variables.
  const bool is_open_mpi = has_f2c && find("ompi_mpi_comm_world") != nullptr;
  if (is_mpich != is_open_mpi) return is_mpich ? Abi::kMpich : Abi::kOpenMpi;
  // MPICH's own library gives this version too, so it counts only after the marks.
  return !is_mpich && !has_f2c && version_from("PMPI_Abi_get_version") / 10 == 1 ? Abi::kStandard
                                                                                 : Abi::kUnknown;
}

}  // namespace ranktap::mpi
