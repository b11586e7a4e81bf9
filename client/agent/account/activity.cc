#include "client/agent/account/activity.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/agent/proc/open_files.h"
#include "client/agent/stacks/look.h"
#include "core/model/gpu_calls.h"
#include "core/model/path.h"

namespace ranktap::agent {
namespace {

bool IsFrom(const Frame* frame, std::initializer_list<const char*> libraries) {
  const std::string_view name =
      std::string_view(frame->module).substr(frame->module.rfind('/') + 1);
  return std::ranges::any_of(libraries, [&](const char* each) { return name.starts_with(each); });
}

bool IsOfOpenMp(const Frame* frame) {
  return IsFrom(frame, {"libgomp", "libomp.", "libomp-", "libiomp", "libnvomp", "libcraymp"});
}

std::string Plain(absl::string_view name) {
  while (absl::ConsumePrefix(&name, "_")) continue;
  for (const char* prefix : {"GI_", "__", "libc_", "IO_", "new_", "isoc99_", "isoc23_"})
    absl::ConsumePrefix(&name, prefix);
  for (const char* suffix : {"_chk", "_unlocked", "_nocancel", "64"})
    absl::ConsumeSuffix(&name, suffix);
  return std::string(name);
}

// `frame` is the first inside the runtime, or any of the program's.
bool IsIoLibrary(const Frame* frame) {
  if (IsFrom(frame, {"libhdf5", "libnetcdf", "libpnetcdf"})) return true;
  const std::string name = Plain(frame->function);
  const auto begins = [&](std::initializer_list<const char*> all) {
    return std::ranges::any_of(all, [&](const char* each) { return name.starts_with(each); });
  };
  if (frame->owner != v1::Frame::RUNTIME) return begins({"H5D", "H5F"});
  // Outside the kernel, these still take a fifth of the time of a small write.
  if (FileCall::Named(name) != nullptr) return true;
  return begins({"fwrite",
                 "fread",
                 "fprintf",
                 "vfprintf",
                 "fscanf",
                 "vfscanf",
                 "fput",
                 "fget",
                 "getline",
                 "getdelim",
                 "fflush",
                 "fopen",
                 "fclose",
                 "fseek",
                 "gfortran_st_",
                 "gfortran_transfer_",
                 "for_write_",
                 "for_read_",
                 "std::basic_filebuf",
                 "std::ostream",
                 "std::istream",
                 "std::basic_ostream",
                 "std::basic_istream"}) ||
         name == "putc" || name == "getc";
}

// libgfortran's named functions for a record's items jump to nameless ones. So does its matmul, but
// that calls no other.
bool IsInFortranRecord(const Stack& unfolded) {
  const auto is_nameless = [](const Frame* frame) { return frame->function.empty(); };
  const auto is_fortran = [](const Frame* frame) { return IsFrom(frame, {"libgfortran"}); };
  const auto entry = std::ranges::find_if(unfolded, is_fortran);
  return unfolded.end() - entry > 1 && is_nameless(*entry) && is_fortran(entry[1]);
}

// The frames of the C library say why they were called only if they wait themselves.
bool Waits(const Stack& unfolded) {
  for (auto frame = unfolded.rbegin(); frame != unfolded.rend(); ++frame) {
    const std::string name = Plain((*frame)->function);
    if (IsOfOpenMp(*frame) || name == "sched_yield" || name == "pthread_spin_lock" ||
        name == "pthread_barrier_wait" || name == "blas_thread_server")
      return true;
    if (!IsFrom(*frame, {"libc.", "libc-", "libpthread", "ld-", "[vdso]"})) return false;
  }
  return false;
}

// The threads that a driver starts for itself have none of the program's frames.
bool WaitsForGpu(const Stack& unfolded) {
  const auto is_driver = [](const Frame* frame) {
    return IsFrom(frame, {"libcuda.", "libhsa-runtime", "libamdhip"});
  };
  return std::ranges::any_of(unfolded, IsGpuWait, &Frame::function) ||
         (std::ranges::any_of(unfolded, is_driver) &&
          std::ranges::count(unfolded, v1::Frame::PROGRAM, &Frame::owner) == 0);
}

// GCC calls a region's body "f._omp_fn.0", and LLVM ".omp_outlined." or "f.omp_outlined".
std::string WithoutOpenMp(const std::string& function) {
  return function.substr(0, std::min(function.find("._omp_fn"), function.find(".omp_outlined")));
}

std::string RegionOf(const Stack& unfolded) {
  const auto runtime = std::ranges::find_if(unfolded, IsOfOpenMp);
  const auto is_own = [](const Frame* frame) { return frame->owner == v1::Frame::PROGRAM; };
  const auto body = std::find_if(runtime, unfolded.end(), is_own);
  std::string name = body == unfolded.end() ? "" : WithoutOpenMp((*body)->function);
  const bool has_opener =
      runtime != unfolded.begin() && runtime != unfolded.end() && is_own(runtime[-1]);
  return has_opener && !runtime[-1]->function.empty() ? runtime[-1]->function : name;
}

}  // namespace

Activity Activity::Of(const Stack& unfolded, const Stack& stack) {
  Activity activity;
  if (unfolded.empty()) return activity;
  const Look look = Look::At(stack, false);
  activity.kind =
      look.call != nullptr    ? (IsFileFunction(look.call->function) ? Kind::kMpiFiles : Kind::kMpi)
      : WaitsForGpu(unfolded) ? Kind::kWaitingForGpu
      : Waits(unfolded)       ? Kind::kWaitingForThreads
      : std::ranges::any_of(stack, IsIoLibrary) || IsInFortranRecord(unfolded) ? Kind::kIoLibrary
                                                                               : Kind::kOwnWork;
  activity.is_in_openmp = std::ranges::any_of(unfolded, IsOfOpenMp);
  activity.region = RegionOf(unfolded);
  // From glibc 2.41, a call that can be cancelled is made by one shared function.
  for (const Frame* frame : unfolded) {
    if (!absl::StrContains(frame->function, "syscall_cancel"))
      activity.innermost = Plain(frame->function);
  }
  std::string last;
  for (const Frame* frame : stack) {
    const std::string name = WithoutOpenMp(frame->function);
    if (frame->owner != v1::Frame::PROGRAM) continue;
    if (activity.entry == nullptr) activity.entry = frame;
    if (name.empty() || name == last) continue;
    activity.function = last.empty() ? name : absl::StrCat(last, " > ", name);
    last = name;
  }
  return activity;
}

}  // namespace ranktap::agent
