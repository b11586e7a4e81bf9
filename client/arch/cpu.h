// What ranks and agents need of the processor, for x86-64: the page size, the tick counter, cheap
// arithmetic and the types of relocations. A port to another processor rewrites this folder, and
// nothing outside it.

#pragma once

#include <cpuid.h>
#include <elf.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ranktap::arch {

inline constexpr size_t kPageBytes = 4096;

// Whether ReadTicks() keeps one rate, whatever the processor's speed or state of sleep.
inline bool HasSteadyTicks() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) != 0 && (edx & 1 << 8) != 0;
}

[[gnu::always_inline]] inline uint64_t ReadTicks() { return __builtin_ia32_rdtsc(); }

// For a word that only this thread writes: a relaxed load, an add and a release store. Every store
// releases on x86-64, where compilers will not make the three one instruction themselves. Volatile
// keeps it in order with the thread's atomic stores.
[[gnu::always_inline]] inline void AddAndRelease(std::atomic<uint64_t>& word, uint64_t amount) {
  asm volatile("addq %1, %0" : "+m"(word) : "er"(amount));
}

// Its number. The word must not be zero.
[[gnu::always_inline]] inline uint64_t HighestBit(uint64_t word) {
  asm("bsrq %0, %0" : "+r"(word) : : "cc");  // GCC would widen the result once more.
  return word;
}

// Whether a relocation of this type leaves a symbol's address in a word.
inline bool StoresAddress(uint64_t relocation_type) {
  return relocation_type == R_X86_64_GLOB_DAT || relocation_type == R_X86_64_64;
}

}  // namespace ranktap::arch
