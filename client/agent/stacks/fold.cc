#include "client/agent/stacks/fold.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/model/gpu_calls.h"

namespace ranktap::agent {
namespace {

std::string NameOfCall(std::span<const Frame* const> inside) {
  for (const Frame* frame : inside) {
    const size_t skip = frame->function.starts_with("PMPI_") ? 1 : 0;
    if (frame->function.compare(skip, 4, "MPI_") == 0) return frame->function.substr(skip);
  }
  const auto is_mpi_itself = [](const Frame* frame) {
    return frame->owner == v1::Frame::MPI && !absl::StrContains(frame->module, "/libranktap.");
  };
  return std::ranges::any_of(inside, is_mpi_itself) ? "(MPI library)" : "(ranktap)";
}

}  // namespace

Stack Fold(const Stack& stack, const std::function<std::string(size_t)>& function_called_by,
           Frames& frames) {
  const auto is_start = [](const Frame* frame) {
    return frame->owner == v1::Frame::RUNTIME || frame->function == "_start";
  };
  // A stripped program's _start has no name, but it is outside the runtime's own start.
  const bool has_stub = stack.size() > 1 && stack[1]->function.starts_with("__libc_start_main");
  size_t first =
      std::find_if_not(stack.begin() + (has_stub ? 1 : 0), stack.end(), is_start) - stack.begin();
  if (first == stack.size() && first > 0) --first;

  Stack folded;
  const Frame* entry = nullptr;  // Into MPI.
  for (size_t i = first; i < stack.size(); ++i) {
    const Frame* frame = stack[i];
    const auto outer = folded.empty() ? v1::Frame::OWNER_UNSPECIFIED : folded.back()->owner;
    if (entry != nullptr && outer == v1::Frame::MPI) {
      const auto shares_module = [&](const Frame* other) {
        return other->owner == v1::Frame::PROGRAM && other->module == frame->module;
      };
      if (frame->module != entry->module && std::ranges::any_of(folded, shares_module))
        folded.push_back(frame);
    } else if (IsGpuWait(frame->function)) {
      // What it calls may lie in the program's own file.
      folded.push_back(frame);
      break;
    } else if (frame->owner == v1::Frame::MPI) {
      entry = frame;
      std::string name = i > 0 ? function_called_by(i - 1) : "";
      if (name.empty()) name = NameOfCall(std::span(stack).subspan(i));
      folded.push_back(frames.Intern({v1::Frame::MPI, std::move(name)}));
    } else {
      // Without addresses, one nameless frame of a module says as much as several.
      const bool repeats = !folded.empty() && folded.back() == frame && frame->function.empty();
      if (!repeats && (frame->owner != v1::Frame::RUNTIME || outer != v1::Frame::RUNTIME))
        folded.push_back(frame);
    }
  }
  return folded;
}

}  // namespace ranktap::agent
