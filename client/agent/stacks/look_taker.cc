#include "client/agent/stacks/look_taker.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/agent/stacks/target.h"
#include "core/os/clock.h"
#include "core/os/system.h"

namespace ranktap::agent {

// The new look is asked for before the last is unwound, so that it is not late.
std::optional<Look> LookTaker::Next() {
  // Its id may be another process's by now.
  if (process_.HasExited()) return std::nullopt;
  if (!mappings_.ok()) ReadMappings();
  if (!mappings_.ok()) return Unread(WhyHidden());
  std::optional<Look> look = std::exchange(ready_, std::nullopt);
  // One that is not awaited came too late.
  const bool has_capture = Collect() && std::exchange(awaits_capture_, false);
  const ScriptStack script = armed_script_;
  const Process::State state = process_.IsRunning()
                                   ? Process::State{.is_alive = true, .is_running = true}
                                   : process_.ReadState(process_.pid());
  if (state.is_running && !awaits_capture_) ready_ = Arm();
  if (state.is_alive && !state.is_running) {
    ready_ = ReadInPlace(state);
    if (ready_) ready_->is_stopped = state.is_stopped;
    // It went to sleep before it could be captured.
    if (std::exchange(awaits_capture_, false)) look = ready_;
  }
  return has_capture ? LookAt({captured_registers_, captured_stack_}, script) : look;
}

bool LookTaker::Collect() {
  const bool was_armed = is_armed_;
  const auto keep = [&](const Capture& capture) {
    captured_registers_ = capture.registers;
    captured_stack_ = capture.stack;
    is_armed_ = false;
  };
  if (was_armed) event_->Drain({keep, [] {}});
  return was_armed && !is_armed_;
}

// Gives a look only if none can be taken.
std::optional<Look> LookTaker::Arm() {
  if (!event_) {
    absl::StatusOr<PerfEvent> event = PerfEvent::Once(process_.pid());
    if (absl::IsNotFound(event.status())) return std::nullopt;
    if (!event.ok()) return Unread(std::string(event.status().message()));
    event_ = *std::move(event);
  } else if (!is_armed_) {
    event_->Rearm();
  }
  is_armed_ = awaits_capture_ = true;
  armed_script_ = unwinder_.ReadScript(*mappings_, process_.pid());
  return std::nullopt;
}

// Nothing if it woke meanwhile.
std::optional<Look> LookTaker::ReadInPlace(const Process::State& state) {
  constexpr size_t kStackBytes = 63 << 10;
  const absl::StatusOr<std::string> stack = process_.ReadMemory(state.stack_pointer, kStackBytes);
  if (state.is_hidden || absl::IsPermissionDenied(stack.status())) return Unread(WhyHidden());
  const ScriptStack script = unwinder_.ReadScript(*mappings_, process_.pid());
  if (!stack.ok() || process_.IsRunning()) return std::nullopt;
  Capture capture{{}, *stack};
  capture.registers[kStackPointer] = state.stack_pointer;
  capture.registers[kProgramCounter] = state.program_counter;
  return LookAt(capture, script);
}

Look LookTaker::LookAt(const Capture& capture, const ScriptStack& script) {
  Unwinder::Result found = unwinder_.Unwind(capture, *mappings_, Unwinder::Detail::kLines, script);
  if (found.has_unmapped_code && SteadyNow() - mapped_at_ > absl::Milliseconds(250)) {
    ReadMappings();
    found = unwinder_.Unwind(capture, *mappings_, Unwinder::Detail::kLines, script);
  }
  const bool is_nameless = std::ranges::none_of(found.stack, [](const Frame* frame) {
    return frame->owner == v1::Frame::PROGRAM && !frame->function.empty();
  });
  Look look = Look::At(std::move(found.stack), found.is_cut);
  if (look.where == Look::Where::kInMpi) {
    look.visit = Visit::Of(found.before_mpi, capture);
    if (mpi_library_.empty() && look.call->function.starts_with("MPI_"))
      mpi_library_ = "an MPI that is part of the program";
  } else if (expects_mpi_ && mpi_library_.empty() && is_nameless) {
    return Unread("the program has neither symbols nor a shared MPI library");
  }
  return look;
}

Look LookTaker::Unread(std::string why) {
  obstacle_ = std::move(why);
  return {};
}

// If they can no longer be read, the last ones stay.
void LookTaker::ReadMappings() {
  mapped_at_ = SteadyNow();
  absl::StatusOr<Mappings> fresh = Mappings::Of(process_.pid());
  if (!fresh.ok()) return;
  mappings_ = std::move(fresh);
  if (mpi_library_.empty()) mpi_library_ = mappings_->MpiLibrary();
}

}  // namespace ranktap::agent
