#include "client/mpi/missing_symbols.h"

#include <link.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <span>
#include <string_view>

#include "client/arch/cpu.h"
#include "client/mpi/modules.h"
#include "client/record/pages.h"

// From stubs.S.
extern "C" const char stubs_begin[], stubs_end[];

namespace ranktap::mpi {
namespace {

using Finder = void* (*)(const char* symbol);

bool IsStub(uintptr_t address) {
  return address >= reinterpret_cast<uintptr_t>(stubs_begin) &&
         address < reinterpret_cast<uintptr_t>(stubs_end);
}

// A loaded module's dynamic section.
class Dynamic {
 public:
  explicit Dynamic(const dl_phdr_info& module) : module_(module) {}

  // Only for our own module, which is linked with a DT_HASH.
  std::span<Elf64_Sym> symbols() const {
    return {Table<Elf64_Sym>(DT_SYMTAB), Table<uint32_t>(DT_HASH)[1]};
  }
  const Elf64_Sym& SymbolOf(const Elf64_Rela& relocation) const {
    return Table<Elf64_Sym>(DT_SYMTAB)[ELF64_R_SYM(relocation.r_info)];
  }
  const char* NameOf(const Elf64_Sym& symbol) const {
    return Table<char>(DT_STRTAB) + symbol.st_name;
  }

  // Less those at the start that name no symbol.
  std::span<Elf64_Rela> relocations() const {
    return std::span(Table<Elf64_Rela>(DT_RELA), Value(DT_RELASZ) / sizeof(Elf64_Rela))
        .subspan(Value(DT_RELACOUNT));
  }

  uintptr_t base() const { return module_.dlpi_addr; }

  // Changes a word that the dynamic linker may have made read-only, unless the system forbids it.
  void Overwrite(uint64_t& word, uint64_t value) const {
    const auto page_of = [](uintptr_t address) { return address & -uintptr_t{arch::kPageBytes}; };
    const uintptr_t page = page_of(reinterpret_cast<uintptr_t>(&word));
    int protection = PROT_READ;
    bool is_sealed = false;
    for (const Elf64_Phdr& part : parts()) {
      const uintptr_t start = base() + part.p_vaddr;
      if (part.p_type == PT_GNU_RELRO)
        is_sealed = page >= page_of(start) && page < page_of(start + part.p_memsz);
      if (part.p_type != PT_LOAD || reinterpret_cast<uintptr_t>(&word) - start >= part.p_memsz)
        continue;
      protection |= ((part.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                    ((part.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    }
    if (mprotect(reinterpret_cast<void*>(page), 1, protection | PROT_WRITE) != 0) return;
    word = value;
    mprotect(reinterpret_cast<void*>(page), 1, is_sealed ? PROT_READ : protection);
  }

 private:
  std::span<const Elf64_Phdr> parts() const { return {module_.dlpi_phdr, module_.dlpi_phnum}; }

  uint64_t Value(int64_t tag) const {
    for (const Elf64_Phdr& part : parts()) {
      if (part.p_type != PT_DYNAMIC) continue;
      for (auto* entry = reinterpret_cast<const Elf64_Dyn*>(base() + part.p_vaddr);
           entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
      }
    }
    return 0;
  }

  // The dynamic linker has added the base, unless the section is read-only.
  template <class T>
  T* Table(int64_t tag) const {
    const uintptr_t address = Value(tag);
    return reinterpret_cast<T*>(address < base() ? base() + address : address);
  }

  dl_phdr_info module_;
};

// The dynamic linker passes over a symbol without a value. Fortran's names stay, since their
// library may come later.
void HideMissing(const Dynamic& ours, Finder find_in_mpi) {
  for (Elf64_Sym& symbol : ours.symbols()) {
    const std::string_view name = ours.NameOf(symbol);
    if (IsStub(ours.base() + symbol.st_value) && !name.starts_with("mpi_") &&
        find_in_mpi(name.data()) == nullptr)
      ours.Overwrite(symbol.st_value, 0);
  }
}

void UnbindWeakReferences(const Dynamic& module, Finder find) {
  for (const Elf64_Rela& relocation : module.relocations()) {
    const uint64_t type = ELF64_R_TYPE(relocation.r_info);
    const uintptr_t place = module.base() + relocation.r_offset;
    if (!arch::StoresAddress(type) || place % sizeof(uint64_t) != 0) continue;
    auto& word = *reinterpret_cast<uint64_t*>(place);
    if (!IsStub(word)) continue;
    const Elf64_Sym& symbol = module.SymbolOf(relocation);
    if (ELF64_ST_BIND(symbol.st_info) == STB_WEAK && find(module.NameOf(symbol)) == nullptr)
      module.Overwrite(word, 0);
  }
}

void Retract(Finder find, Finder find_in_mpi) {
  static constinit std::mutex mutex;
  static constinit uint64_t loads_seen = 0;
  static constinit bool has_hidden = false;
  const record::ErrnoKeeper keeper;
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) return;
  const uint64_t loads = NthModule(0)->dlpi_adds;
  if (std::exchange(loads_seen, loads) == loads) return;
  const bool should_hide = !has_hidden && find_in_mpi("PMPI_Init") != nullptr;
  has_hidden |= should_hide;
  for (int n = 0; const std::optional<dl_phdr_info> module = NthModule(n); ++n) {
    if (should_hide && Holds(*module, reinterpret_cast<uintptr_t>(stubs_begin)))
      HideMissing(Dynamic(*module), find_in_mpi);

    UnbindWeakReferences(Dynamic(*module), find);
  }
}

// Opening a module here could run its constructors out of turn.
[[gnu::constructor]] void RetractAtLoad() { Retract(GlobalDefinition, GlobalDefinition); }

}  // namespace

void HideMissingSymbols() { Retract(NextDefinition, MpiDefinition); }

}  // namespace ranktap::mpi
