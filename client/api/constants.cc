#include "client/api/constants.h"

#include <link.h>

#include <span>

#include "client/arch/cpu.h"

namespace ranktap::api {

// The first module is the program, and its segments are in order of address. Those before the first
// writable one hold its literals.
void Constants::Find() {
  const auto look = [](dl_phdr_info* program, size_t /*size*/, void* /*data*/) {
    for (const ElfW(Phdr) & segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      if ((segment.p_flags & PF_W) != 0) break;
      const uintptr_t begin = program->dlpi_addr + segment.p_vaddr;
      // Anything may come to be mapped in a gap between two.
      if (begin >= begin_ + size_ + arch::kPageBytes) begin_ = begin;
      size_ = begin + segment.p_memsz - begin_;
    }
    return 1;
  };
  dl_iterate_phdr(look, nullptr);
}

}  // namespace ranktap::api
