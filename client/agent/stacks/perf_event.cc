#include "client/agent/stacks/perf_event.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <atomic>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/arch/cpu.h"
#include "core/os/system.h"

namespace ranktap::agent {
namespace {

constexpr size_t kRingBytes = 128 << 10;

// How a sample's record goes on after its header. Then come the stack and how much of it is real.
struct Sample {
  uint64_t abi;
  uint64_t registers[std::size(arch::kPerfRegisters)];
  uint64_t stack_bytes;
};

absl::Status Refusal() {
  if (errno == ESRCH) return absl::NotFoundError("the thread is gone");
  if (errno == EMFILE || errno == ENFILE)
    return absl::ResourceExhaustedError("too many files are open; see `ulimit -n`");
  const std::string why(SystemError("perf_event_open").message());
  int level = 0;
  if (absl::SimpleAtoi(ReadFile("/proc/sys/kernel/perf_event_paranoid").value_or(""), &level) &&
      level > 2)
    return absl::PermissionDeniedError(
        absl::StrCat("kernel.perf_event_paranoid is ", level, ", and must be 2 or less"));
  return absl::PermissionDeniedError(
      absl::StrCat("perf events are forbidden, though kernel.perf_event_paranoid allows them (",
                   why, "); look for a seccomp filter, as in a container, or a security module"));
}

}  // namespace

absl::StatusOr<PerfEvent> PerfEvent::Once(pid_t thread) {
  return Open(thread, absl::Microseconds(50), true, 63 << 10, kRingBytes);
}

absl::StatusOr<PerfEvent> PerfEvent::Every(absl::Duration interval, pid_t thread) {
  return Open(thread, interval, false, 16 << 10, kRingBytes);
}

absl::StatusOr<PerfEvent> PerfEvent::Brief(absl::Duration delay, pid_t thread) {
  return Open(thread, delay, true, 31 << 10, 32 << 10);
}

absl::StatusOr<PerfEvent> PerfEvent::Open(pid_t thread, absl::Duration interval, bool is_once,
                                          uint32_t stack_bytes, size_t ring_bytes) {
  perf_event_attr wish{};
  wish.size = sizeof wish;
  wish.type = PERF_TYPE_SOFTWARE;
  wish.config = PERF_COUNT_SW_CPU_CLOCK;
  wish.sample_period = absl::ToInt64Nanoseconds(interval);
  wish.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  for (const auto& [number, unused] : arch::kPerfRegisters)
    wish.sample_regs_user |= uint64_t{1} << number;
  wish.sample_stack_user = stack_bytes;
  wish.disabled = wish.exclude_hv = 1;
  wish.mmap = is_once ? 0 : 1;
  // Nobody waits on it, so the thread is spared the waking.
  wish.watermark = 1;
  wish.wakeup_watermark = ring_bytes;

  PerfEvent made;
  made.ring_bytes_ = ring_bytes;
  for (const bool sees_kernel : {true, false}) {
    wish.exclude_kernel = sees_kernel ? 0 : 1;
    made.sees_kernel_ = sees_kernel;
    made.event_ = Descriptor(static_cast<int>(
        syscall(SYS_perf_event_open, &wish, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)));
    if (made.event_ || errno != EACCES) break;
  }
  if (!made.event_) return Refusal();
  void* ring = mmap(nullptr, arch::kPageBytes + ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                    *made.event_, 0);
  if (ring == MAP_FAILED)
    return absl::ResourceExhaustedError(
        "no more memory may be locked; see kernel.perf_event_mlock_kb and `ulimit -l`");
  made.ring_ = {ring, [ring_bytes](void* pages) { munmap(pages, arch::kPageBytes + ring_bytes); }};
  ioctl(*made.event_, is_once ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, is_once ? 1 : 0);
  return made;
}

void PerfEvent::Rearm() { ioctl(*event_, PERF_EVENT_IOC_REFRESH, 1); }

absl::Duration PerfEvent::Counted() const {
  uint64_t nanoseconds = 0;
  return absl::Nanoseconds(read(*event_, &nanoseconds, sizeof nanoseconds) > 0 ? nanoseconds : 0);
}

void PerfEvent::SetPaused(bool is_paused) {
  ioctl(*event_, is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

void PerfEvent::SetInterval(absl::Duration interval) {
  const uint64_t nanoseconds = absl::ToInt64Nanoseconds(interval);
  ioctl(*event_, PERF_EVENT_IOC_PERIOD, &nanoseconds);
}

// The orders are those that perf_event.h asks for: records are read after the head, and before the
// tail gives their room back.
void PerfEvent::Drain(const Listener& listener) {
  auto& control = *static_cast<perf_event_mmap_page*>(ring_.get());
  const char* data = static_cast<const char*>(ring_.get()) + arch::kPageBytes;
  const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  std::string joined;
  for (uint64_t tail = control.data_tail; tail < head;) {
    const size_t at = tail % ring_bytes_;
    const auto& header = *reinterpret_cast<const perf_event_header*>(data + at);
    std::string_view record(data + at, header.size);
    if (at + header.size > ring_bytes_)
      record =
          joined.assign(data + at, ring_bytes_ - at).append(data, at + header.size - ring_bytes_);
    record.remove_prefix(sizeof header);
    if (header.type == PERF_RECORD_MMAP) listener.on_new_code();
    if (Sample sample; header.type == PERF_RECORD_SAMPLE && record.size() > sizeof sample) {
      uint64_t real_bytes = 0;
      std::memcpy(&sample, record.data(), sizeof sample);
      std::memcpy(&real_bytes, record.data() + sizeof sample + sample.stack_bytes,
                  sizeof real_bytes);
      Capture capture{{},
                      record.substr(sizeof sample, real_bytes),
                      (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL};
      for (size_t i = 0; i < std::size(arch::kPerfRegisters); ++i)
        capture.registers[arch::kPerfRegisters[i].second] = sample.registers[i];
      listener.on_capture(capture);
    }
    tail += header.size;
    std::atomic_ref(control.data_tail).store(tail, std::memory_order_release);
  }
}

}  // namespace ranktap::agent
