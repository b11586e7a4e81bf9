#include "client/mpi/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace ranktap::mpi {
namespace {

struct Module {
  const char* path = nullptr;  // Empty for the program; null for none.
  uintptr_t base = 0;
};

// The first loaded module of which `holds` is true. It runs under the linker's lock.
template <class Predicate>
std::optional<dl_phdr_info> FindModule(Predicate holds) {
  struct Search {
    Predicate& holds;
    std::optional<dl_phdr_info> found;
  } search{holds, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* data) {
        auto& search = *static_cast<Search*>(data);
        if (search.holds(*module)) search.found = *module;
        return search.found ? 1 : 0;
      },
      &search);
  return search.found;
}

// Unlike dladdr, this does not search the module's symbols.
Module ModuleAt(uintptr_t address) {
  const auto found = ModuleHolding(address);
  return found ? Module{found->dlpi_name, found->dlpi_addr} : Module{};
}

Module ModuleAt(const void* address) { return ModuleAt(reinterpret_cast<uintptr_t>(address)); }

Module OurModule() { return ModuleAt(reinterpret_cast<const void*>(&NextDefinition)); }

// Leaves no error for the program's next dlerror().
void* Lookup(void* handle, const char* symbol) {
  void* address = dlsym(handle, symbol);
  if (address == nullptr) dlerror();
  return address == nullptr || ModuleAt(address).path == OurModule().path ? nullptr : address;
}

// Held open for good, so that what we have bound stays valid.
void* MpiHandle() {
  static std::atomic<void*> handle;
  if (handle != nullptr) return handle;
  const void* init = NextDefinition("PMPI_Init");
  if (init != nullptr) handle = dlopen(ModuleAt(init).path, RTLD_LAZY | RTLD_NOLOAD);
  return handle;
}

const char* ProgramPath() {
  static char path[PATH_MAX];
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) path[0] = '\0';
  });
  return path;
}

}  // namespace

std::optional<dl_phdr_info> NthModule(int n) {
  return FindModule([&n](const dl_phdr_info& /*module*/) { return n-- == 0; });
}

std::optional<dl_phdr_info> ModuleHolding(uintptr_t address) {
  return FindModule([address](const dl_phdr_info& module) { return Holds(module, address); });
}

bool Holds(const dl_phdr_info& module, uintptr_t address) {
  return std::any_of(module.dlpi_phdr, module.dlpi_phdr + module.dlpi_phnum, [&](const auto& part) {
    return part.p_type == PT_LOAD && address - module.dlpi_addr - part.p_vaddr < part.p_memsz;
  });
}

void* GlobalDefinition(const char* symbol) {
  void* behind = Lookup(RTLD_NEXT, symbol);
  return behind != nullptr ? behind : Lookup(RTLD_DEFAULT, symbol);
}

void* NextDefinition(const char* symbol) {
  void* address = Lookup(RTLD_NEXT, symbol);
  // The first module is the program, whose scope has just been searched.
  for (int wanted = 1; address == nullptr; ++wanted) {
    const std::optional<dl_phdr_info> module = NthModule(wanted);
    if (!module) break;
    if (void* handle = dlopen(module->dlpi_name, RTLD_LAZY | RTLD_NOLOAD)) {
      address = Lookup(handle, symbol);
      if (address == nullptr) dlclose(handle);
    }
  }
  return address;
}

void* MpiDefinition(const char* symbol) {
  if (MpiHandle() == nullptr) return nullptr;
  const bool is_function = std::string_view(symbol).starts_with("PMPI_");
  void* copy = is_function ? nullptr : Lookup(RTLD_DEFAULT, symbol);
  return copy != nullptr ? copy : Lookup(MpiHandle(), symbol);
}

const char* MpiLibraryPath() {
  const link_map* library = nullptr;
  return MpiHandle() != nullptr && dlinfo(MpiHandle(), RTLD_DI_LINKMAP, &library) == 0
             ? library->l_name
             : nullptr;
}

bool InSameModule(const void* one, const void* other) {
  return ModuleAt(one).path == ModuleAt(other).path;
}

bool IsOverridden(const char* symbol) { return Lookup(RTLD_DEFAULT, symbol) != nullptr; }

Caller::Caller(uintptr_t address) {
  const Module module = ModuleAt(address);
  if (module.path == nullptr) return;
  const std::string_view file = basename(module.path);
  // Open MPI loads its components, ROMIO among them, as modules. An MPI function that ends by
  // jumping to another seems to be called by whoever called the first, which was our wrapper.
  is_mpi_ = module.path == MpiLibraryPath() || file.starts_with("mca_") ||
            file.starts_with("libmca_") || module.path == OurModule().path;
  offset_ = address - module.base;
  const char* path = *module.path == '\0' ? ProgramPath() : module.path;
  if (*path == '/' || realpath(path, module_) == nullptr)
    std::snprintf(module_, sizeof module_, "%s", path);
}

}  // namespace ranktap::mpi
