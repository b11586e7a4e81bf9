#include "client/agent/account/thread_probe.h"

#include <cerrno>

#include "client/arch/instructions.h"
#include "core/os/clock.h"

namespace ranktap::agent {
namespace {

// The event tries again after so much CPU time, until it may take its capture.
constexpr absl::Duration kTick = absl::Microseconds(100);

}  // namespace

Activity ProbedProcess::ActivityIn(const Capture& capture, pid_t thread) {
  const auto unwind = [&] {
    if (!mappings_.ok()) return Unwinder::Result{.has_unmapped_code = true};
    // Python's frames only lend a name, so they may be of a moment later.
    ScriptStack script = unwinder_.ReadScript(*mappings_, thread);
    script.is_still = true;
    return unwinder_.Unwind(capture, *mappings_, Unwinder::Detail::kFunctions, script);
  };
  Unwinder::Result found = unwind();
  if (found.has_unmapped_code && SteadyNow() - mapped_at_ > absl::Seconds(1)) {
    mapped_at_ = SteadyNow();
    mappings_ = Mappings::Of(pid());
    found = unwind();
  }
  return Activity::Of(found.unfolded, found.stack);
}

bool ProbedProcess::HasGpuRuntime(absl::Time now) {
  if (has_gpu_runtime_ || now - sought_gpu_at_ < between_seeks_) return has_gpu_runtime_;
  sought_gpu_at_ = now;
  between_seeks_ = std::min(3 * between_seeks_, absl::Seconds(20));
  // Its mappings take far longer to read.
  const uint64_t bytes = ReadStatus().library_bytes;
  if (bytes != 0 && bytes == std::exchange(library_bytes_, bytes)) return false;
  return has_gpu_runtime_ = unwinder_.HasGpuRuntime(Mappings::Of(pid()).value_or(Mappings()));
}

std::optional<Activity> ThreadProbe::ReadInPlace(const ThreadFiles::Call& call) {
  const absl::StatusOr<std::string> stack = process_.ReadMemory(call.stack_pointer, 32 << 10);
  if (!stack.ok()) return std::nullopt;
  Capture capture{{}, *stack};
  capture.registers[kStackPointer] = call.stack_pointer;
  capture.registers[kProgramCounter] = call.program_counter;
  return process_.ActivityIn(capture, thread_);
}

bool ThreadProbe::Arm() {
  if (!obstacle_.empty()) return false;
  if (event_) {
    // A capture may have come just as the last was called off.
    event_->Drain({[&](const Capture&) { is_spent_ = true; }, [] {}});
    counted_ = event_->Counted();
    std::exchange(is_spent_, false) ? event_->Rearm() : event_->SetPaused(false);
    return true;
  }
  absl::StatusOr<PerfEvent> event = PerfEvent::Brief(kTick, thread_);
  if (!absl::IsNotFound(event.status())) obstacle_ = std::string(event.status().message());
  if (event.ok()) event_ = *std::move(event);
  return event_.has_value();
}

std::optional<ThreadProbe::Glimpse> ThreadProbe::Collect() {
  Glimpse glimpse;
  Capture capture;
  std::string stack;
  const auto keep = [&](const Capture& taken) {
    capture = taken;
    capture.stack = stack = taken.stack;
    is_spent_ = true;
  };
  event_->Drain({keep, [] {}});
  if (!is_spent_) event_->SetPaused(true);
  // An event that may not look into the kernel has let its first tick pass there.
  if (!event_->sees_kernel() && event_->Counted() - counted_ > 1.75 * kTick) return Glimpse{true};
  if (!is_spent_) return std::nullopt;

  glimpse.is_in_kernel = capture.is_in_kernel;
  Activity& activity = glimpse.activity.emplace(process_.ActivityIn(capture, thread_));
  const Registers& registers = capture.registers;
  if (capture.is_in_kernel && registers[arch::kCallResult] == static_cast<uint64_t>(-ENOSYS))
    glimpse.arguments = {*registers[arch::kCallArguments[0]], *registers[arch::kCallArguments[1]]};
  if (activity.kind == Activity::Kind::kOwnWork &&
      arch::IsAtPause(process_.ReadMemory(*registers[kProgramCounter] - 2, 4).value_or("")))
    activity.kind = Activity::Kind::kWaitingForThreads;
  return glimpse;
}

}  // namespace ranktap::agent
