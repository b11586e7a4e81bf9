#include "client/agent/process.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/segment/clock.h"
#include "core/system.h"

namespace ranktap::agent {
namespace {

std::string ProcFile(pid_t pid, const char* name) {
  return ReadFile(absl::StrCat("/proc/", pid, "/", name)).value_or("");
}

// The fields of /proc/PID/stat from the third, the state, on. Empty if the process is gone.
std::vector<std::string> StatFields(pid_t pid) {
  const std::string stat = ProcFile(pid, "stat");
  return absl::StrSplit(stat.substr(stat.rfind(')') + 1), absl::ByAnyChar(" \n"),
                        absl::SkipEmpty());
}

// The start of the kernel's struct pidfd_info, which our headers may be too old to have.
struct PidfdInfo {
  static constexpr uint64_t kExit = 1 << 3;

  uint64_t mask = kExit;
  uint64_t cgroup = 0;
  uint32_t ids[11] = {};
  int32_t exit_status = 0;
};

}  // namespace

Process::Process(pid_t pid)
    : pid_(pid), pidfd_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {}

bool Process::HasExited() const {
  if (pollfd exit{*pidfd_, POLLIN, 0}; pidfd_) return poll(&exit, 1, 0) > 0;
  const std::vector<std::string> fields = StatFields(pid_);
  return fields.empty() || fields[0] == "Z";
}

std::optional<int> Process::ExitStatus() const {
  constexpr size_t kExitCode = 52 - 3;
  const std::vector<std::string> fields = StatFields(pid_);
  int status = 0;
  if (fields.size() > kExitCode && fields[0] == "Z" && absl::SimpleAtoi(fields[kExitCode], &status))
    return status;
  PidfdInfo info;
  if (ioctl(*pidfd_, _IOWR(0xff, 11, PidfdInfo), &info) == 0 &&
      (info.mask & PidfdInfo::kExit) != 0) {
    return info.exit_status;
  }
  return std::nullopt;
}

uint64_t Process::CpuNanoseconds() const {
  clockid_t clock{};
  return clock_getcpuclockid(pid_, &clock) == 0 ? segment::NanosecondsOn(clock) : 0;
}

uint64_t Process::PeakResidentBytes() const {
  const std::string status = ProcFile(pid_, "status");
  const size_t at = status.find("VmHWM:");
  return at == std::string::npos ? 0 : 1024 * std::strtoull(status.c_str() + at + 6, nullptr, 10);
}

}  // namespace ranktap::agent
