// Finds the MPI library's functions and variables by name, once each, since a back end does not
// link against it. library.h and the headers in abi/ use it.

#pragma once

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

template <SymbolName kName, class Signature>
Signature* FunctionCalled() {
  return reinterpret_cast<Signature*>(Symbol<kName>());
}

// Any handle, as a number.
inline uint64_t WordOf(const void* handle) { return reinterpret_cast<uintptr_t>(handle); }
inline uint64_t WordOf(int handle) { return static_cast<uint32_t>(handle); }

}  // namespace ranktap::mpi::RANKTAP_MPI
