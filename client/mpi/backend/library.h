// The MPI that this back end is compiled for, reached without linking against it.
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

template <SymbolName kName>
[[gnu::always_inline]] inline void* Symbol() {
  // Relaxed: every thread would store the same address.
  static constinit std::atomic<void*> cached;
  void* address = cached.load(std::memory_order_relaxed);
  if (address == nullptr) [[unlikely]]
    cached.store(address = MpiDefinition(kName.text), std::memory_order_relaxed);
  return address;
}

// The library's own PMPI_`Name`, which nobody counts.
#define BARE(Name) reinterpret_cast<decltype(&PMPI_##Name)>(Symbol<"PMPI_" #Name>())

// A status's length is read from its fields, which each ABI fixes: asking for it takes two calls.
#ifdef OPEN_MPI

// Open MPI's predefined handles are the addresses of its variables.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(Symbol<#global>())

inline MPI_Comm CommFromFortran(int comm) { return BARE(Comm_f2c)(comm); }
inline uint64_t WordOf(const void* handle) { return reinterpret_cast<uintptr_t>(handle); }
inline bool WasCancelled(const MPI_Status& status) { return status._cancelled != 0; }
inline uint64_t BytesIn(const MPI_Status& status) { return status._ucount; }

#else

inline MPI_Comm CommFromFortran(int comm) { return comm; }
inline uint64_t WordOf(int handle) { return static_cast<uint32_t>(handle); }
inline bool WasCancelled(const MPI_Status& status) {
  return (status.count_hi_and_cancelled & 1) != 0;
}
inline uint64_t BytesIn(const MPI_Status& status) {
  return WordOf(status.count_hi_and_cancelled) >> 1 << 32 | WordOf(status.count_lo);
}

#endif

}  // namespace ranktap::mpi::RANKTAP_MPI
