// How a thread takes its own registers and stack, for x86-64. A rank does so when its agent asks.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ranktap::arch {

// What a search for callers needs, by their numbers in DWARF.
inline constexpr int kOwnRegisters[] = {7, 16, 3, 6, 12, 13, 14, 15};
// The stack pointer is the first.
using OwnRegisters = std::array<uint64_t, std::size(kOwnRegisters)>;

[[gnu::always_inline]] inline void TakeRegisters(OwnRegisters& into) {
  asm volatile(
      "mov %%rsp, 0(%0); lea 0(%%rip), %%rax; mov %%rax, 8(%0); mov %%rbx, 16(%0);"
      "mov %%rbp, 24(%0); mov %%r12, 32(%0); mov %%r13, 40(%0); mov %%r14, 48(%0);"
      "mov %%r15, 56(%0)"
      :
      : "D"(into.data())
      : "rax", "memory");
}

// A sanitizer's memcpy would object to the gaps that it keeps between variables.
[[gnu::always_inline]] inline void CopyUnchecked(void* to, uint64_t from, size_t bytes) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

}  // namespace ranktap::arch
