// The hooks of a Kokkos tool: kernels and Kokkos's regions become regions.

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>

#include "client/api/common.h"
#include "client/mpi/modules.h"

namespace ranktap::api {
namespace {

const ranktap_name* BeginNamed(const char* name) {
  const ranktap_name* interned = ranktap_intern(IsBad(name) ? "(unnamed)" : name);
  ranktap_begin_interned(interned);
  return interned;
}

void BeginKernel(const char* name, uint64_t* id) {
  *id = reinterpret_cast<uint64_t>(BeginNamed(name));
}
void EndKernel(uint64_t id) { ranktap_end_interned(reinterpret_cast<const ranktap_name*>(id)); }

// A pop names no region. Those deeper than this are left out.
constexpr int kMostPushes = 32;
constinit thread_local const ranktap_name* t_pushed[kMostPushes] = {};
constinit thread_local int t_pushes = 0;

// Kokkos loads the tool that a variable names. It renamed that in 3.7, warns of the old name since,
// and aborts if the two differ; so it is set only in a process whose Kokkos can be seen, and only
// if the user has chosen no tool.
[[gnu::constructor]] void OfferToKokkos() {
  constexpr char kOld[] = "KOKKOS_PROFILE_LIBRARY";
  constexpr char kNew[] = "KOKKOS_TOOLS_LIBS";
  const record::ErrnoKeeper keeper;
  Dl_info library{};
  if (!record::IsMeasured() || std::getenv(kOld) != nullptr || std::getenv(kNew) != nullptr ||
      mpi::GlobalDefinition("_ZN6Kokkos8finalizeEv") == nullptr ||
      dladdr(reinterpret_cast<void*>(&OfferToKokkos), &library) == 0)
    return;
  const bool is_new =
      mpi::GlobalDefinition("_ZN6Kokkos10initializeERKNS_22InitializationSettingsE") != nullptr;
  setenv(is_new ? kNew : kOld, library.dli_fname, 0);
}

}  // namespace
}  // namespace ranktap::api

using namespace ranktap::api;

#pragma GCC visibility push(default)
extern "C" {

// By default Kokkos waits for the device round each kernel, which would change the job.
void kokkosp_request_tool_settings(uint32_t /*count*/, bool* requires_global_fencing) {
  *requires_global_fencing = false;
}

void kokkosp_begin_parallel_for(const char* name, uint32_t /*device*/, uint64_t* id) {
  BeginKernel(name, id);
}
void kokkosp_begin_parallel_reduce(const char* name, uint32_t /*device*/, uint64_t* id) {
  BeginKernel(name, id);
}
void kokkosp_begin_parallel_scan(const char* name, uint32_t /*device*/, uint64_t* id) {
  BeginKernel(name, id);
}
void kokkosp_end_parallel_for(uint64_t id) { EndKernel(id); }
void kokkosp_end_parallel_reduce(uint64_t id) { EndKernel(id); }
void kokkosp_end_parallel_scan(uint64_t id) { EndKernel(id); }

void kokkosp_push_profile_region(const char* name) {
  if (t_pushes++ < kMostPushes) t_pushed[t_pushes - 1] = BeginNamed(name);
}

void kokkosp_pop_profile_region() {
  if (t_pushes > 0 && --t_pushes < kMostPushes) ranktap_end_interned(t_pushed[t_pushes]);
}

}  // extern "C"
#pragma GCC visibility pop
