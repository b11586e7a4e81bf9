// The MPI that this back end is compiled for, reached without linking against it. The rest of
// backend/ calls MPI through it.
//
// Everything in backend/ is compiled once for each MPI, with RANKTAP_MPI naming its namespace.

#pragma once

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "client/mpi/modules.h"

namespace ranktap::mpi::RANKTAP_MPI {

template <size_t kSize>
struct SymbolName {
  constexpr SymbolName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }
  char text[kSize];
};

// Relaxed: every thread would store the same address.
template <SymbolName kName>
inline constinit std::atomic<void*> address_of;

// Null unless Symbol() has been called for the name.
template <SymbolName kName>
void* KnownSymbol() {
  return address_of<kName>.load(std::memory_order_relaxed);
}

template <SymbolName kName>
void* Symbol() {
  if (KnownSymbol<kName>() == nullptr) [[unlikely]]
    address_of<kName>.store(MpiDefinition(kName.text), std::memory_order_relaxed);
  return KnownSymbol<kName>();
}

// The library's own PMPI_`Name`, which nobody counts.
#define BARE(Name) reinterpret_cast<decltype(&PMPI_##Name)>(Symbol<"PMPI_" #Name>())

// For attributes. The predefined one is a symbol of the library in some MPIs.
inline int NeverCopy(MPI_Comm, int, void*, void*, void*, int* copied) {
  *copied = 0;
  return MPI_SUCCESS;
}

inline uint64_t WordOf(const void* handle) { return reinterpret_cast<uintptr_t>(handle); }

// A status's length is read from its fields, which each ABI fixes: asking for it takes two calls.
#ifdef OPEN_MPI

// Open MPI's predefined handles are the addresses of its variables.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(Symbol<#global>())

inline MPI_Comm CommFromFortran(int comm) { return BARE(Comm_f2c)(comm); }
inline void PrepareLibrary() { Symbol<"ompi_request_empty">(); }
inline bool IsShared(MPI_Request request) { return request == KnownSymbol<"ompi_request_empty">(); }
inline bool WasCancelled(const MPI_Status& status) { return status._cancelled != 0; }
inline uint64_t BytesIn(const MPI_Status& status) { return status._ucount; }

#else

inline void PrepareLibrary() {}
inline MPI_Comm CommFromFortran(int comm) { return comm; }
inline bool IsShared(MPI_Request request) { return request >> 30 == 1; }  // A built-in handle.
inline uint64_t WordOf(int handle) { return static_cast<uint32_t>(handle); }
inline bool WasCancelled(const MPI_Status& status) {
  return (status.count_hi_and_cancelled & 1) != 0;
}
inline uint64_t BytesIn(const MPI_Status& status) {
  return WordOf(status.count_hi_and_cancelled) >> 1 << 32 | WordOf(status.count_lo);
}

#endif

// Open MPI gives a null pointer for a Fortran handle that it does not know.
inline bool IsIntracommunicator(MPI_Comm comm) {
  int is_inter = 1;
  return comm != MPI_COMM_NULL && comm != MPI_Comm{} &&
         BARE(Comm_test_inter)(comm, &is_inter) == MPI_SUCCESS && is_inter == 0;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
