// Tells which binary interface (ABI) an MPI library has. dispatch.cc picks the wrappers by it.

#pragma once

#include <cstdint>
#include <string_view>

namespace ranktap::mpi {

enum class Abi : uint8_t { kUnknown, kOpenMpi, kMpich };

// The ABI of the MPI library with this soname or file name. Wrappers for the wrong one would crash
// the job, so whatever is in doubt is unknown.
constexpr Abi AbiOf(std::string_view file, bool has_open_mpi_symbols) {
  const auto has_version = [file](std::string_view version) {
    const size_t at = file.rfind(version);
    return at != file.npos &&
           (at + version.size() == file.size() || file[at + version.size()] == '.');
  };
  // Open MPI 3 to 5. Its 1.10 was also libmpi.so.12.
  if (has_open_mpi_symbols) return has_version(".so.40") ? Abi::kOpenMpi : Abi::kUnknown;
  // The MPICH ABI initiative (mpich.org/abi) fixes libmpi.so.12 for Intel, Cray and MVAPICH. Debian
  // and Cray also use longer names, with the same version.
  return file.starts_with("libmpi") && has_version(".so.12") ? Abi::kMpich : Abi::kUnknown;
}

}  // namespace ranktap::mpi
