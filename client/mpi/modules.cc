#include "client/mpi/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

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
Module FindModule(Predicate holds) {
  struct Search {
    Predicate& holds;
    Module found;
  } search{holds, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* data) {
        auto& search = *static_cast<Search*>(data);
        if (!search.holds(*module)) return 0;
        search.found = {module->dlpi_name, module->dlpi_addr};
        return 1;
      },
      &search);
  return search.found;
}

// Unlike dladdr, this does not search the module's symbols.
Module ModuleAt(uintptr_t address) {
  return FindModule([address](const dl_phdr_info& module) {
    for (int i = 0; i < module.dlpi_phnum; ++i) {
      const ElfW(Phdr)& part = module.dlpi_phdr[i];
      if (part.p_type == PT_LOAD && address - module.dlpi_addr - part.p_vaddr < part.p_memsz)
        return true;
    }
    return false;
  });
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

void* NextDefinition(const char* symbol) {
  void* address = Lookup(RTLD_NEXT, symbol);
  // The first module is the program, whose scope has just been searched.
  for (int wanted = 1; address == nullptr; ++wanted) {
    const Module module =
        FindModule([wanted, seen = 0](const auto&) mutable { return seen++ == wanted; });
    if (module.path == nullptr) break;
    if (void* handle = dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD)) {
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
