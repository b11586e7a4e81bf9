// MPI's own functions, past whatever tool is loaded.

#pragma once

#include <dlfcn.h>
#include <mpi.h>

namespace ranktap::bench {

// A tool may export PMPI_* too, so the bare functions come from the MPI library's own handle.
template <class Function>
Function* Bare(Function& /*like*/, const char* name) {
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &library);
  return reinterpret_cast<Function*>(
      dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name));
}

}  // namespace ranktap::bench

#define BARE(Name) ::ranktap::bench::Bare(MPI_##Name, "PMPI_" #Name)
