#include "client/agent/stacks/look.h"

#include <algorithm>

namespace ranktap::agent {

Visit Visit::Of(const Registers& caller, const Capture& capture) {
  constexpr size_t kMostBytes = 8 << 10;
  const uint64_t depth =
      caller[kStackPointer].value_or(0) - capture.registers[kStackPointer].value_or(0);
  return {caller,
          depth < capture.stack.size() ? std::string(capture.stack.substr(depth, kMostBytes)) : ""};
}

bool Visit::AgreesWith(const Visit& other) const {
  for (size_t i = 0; i < registers.size(); ++i) {
    if (registers[i] && other.registers[i] && registers[i] != other.registers[i]) return false;
  }
  return stack.starts_with(other.stack) || other.stack.starts_with(stack);
}

Look Look::At(Stack stack, bool is_cut) {
  // Neither waits for anything, and programs read the clock all the time.
  const auto call = std::ranges::find_if(stack, [](const Frame* frame) {
    return frame->owner == v1::Frame::MPI && frame->function != "(ranktap)" &&
           frame->function != "MPI_Wtime";
  });
  if (call == stack.end()) return {Where::kOutsideMpi, is_cut};
  Look look = {Where::kInMpi, is_cut};
  look.call = *call;
  if (call != stack.begin() && call[-1]->owner != v1::Frame::REMARK) look.caller = call[-1];
  look.stack.assign(stack.begin(), call + 1);
  return look;
}

bool Look::is_poll() const {
  return call != nullptr &&
         (call->function.starts_with("MPI_Test") || call->function == "MPI_Iprobe" ||
          call->function == "MPI_Improbe" || call->function == "MPI_Win_test");
}

}  // namespace ranktap::agent
