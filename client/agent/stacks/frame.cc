#include "client/agent/stacks/frame.h"

#include <algorithm>

#include "core/model/gpu_calls.h"
#include "core/os/system.h"

namespace ranktap::agent {

const Frame* OtherFrame() {
  static const Frame* other = new Frame(Frame::Remark("(other)"));
  return other;
}

const Frame* Frames::Intern(Frame frame) {
  constexpr size_t kMostFrames = 50'000;
  if (frames_.size() >= kMostFrames && !frames_.contains(frame)) return OtherFrame();
  return &*frames_.insert(std::move(frame)).first;
}

v1::Frame::Owner OwnerOf(const std::string& module, const std::string& function) {
  // The standard keeps these names for MPI, which may be linked into the program.
  if (function.starts_with("MPI_") || function.starts_with("PMPI_")) return v1::Frame::MPI;
  // CUDA's runtime may be too.
  if (IsGpuWait(function)) return v1::Frame::RUNTIME;
  constexpr const char* kMpi[] = {"libranktap.", "libmpi.",  "libmpi_", "libmpich",  "libmpifort",
                                  "libmpicxx",   "libopen-", "libpmi",  "libmca_",   "mca_",
                                  "libucp.",     "libucs.",  "libuct",  "libfabric", "libpsm"};
  constexpr const char* kRuntime[] = {
      "libc.",    "libc-",     "libm.",     "libm-",         "libmvec",     "libpthread",
      "librt.",   "libdl.",    "ld-",       "libstdc++.",    "libc++",      "libgcc_s",
      "libgomp",  "libomp.",   "libiomp",   "libifcore",     "libgfortran", "[vdso]",
      "libcuda.", "libcudart", "libamdhip", "libhsa-runtime"};
  const auto begins = [name = fs::path(module).filename().string()](const char* prefix) {
    return name.starts_with(prefix);
  };
  return std::ranges::any_of(kMpi, begins)       ? v1::Frame::MPI
         : std::ranges::any_of(kRuntime, begins) ? v1::Frame::RUNTIME
                                                 : v1::Frame::PROGRAM;
}

}  // namespace ranktap::agent
