#include "client/agent/proc/process.h"

#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/agent/proc/thread_files.h"
#include "client/arch/cpu.h"
#include "client/segment/clock.h"
#include "core/os/system.h"

namespace ranktap::agent {
namespace {

std::string ProcFile(pid_t pid, const std::string& name) {
  return ReadFile(absl::StrCat("/proc/", pid, "/", name)).value_or("");
}

std::string OfThread(pid_t thread, const char* name) {
  return absl::StrCat("task/", thread, "/", name);
}

// The fields of /proc/PID/stat from the third, the state, on. Empty if the process is gone.
std::vector<std::string> StatFields(pid_t pid, const std::string& name = "stat") {
  return FieldsOfStat(ProcFile(pid, name));
}

uint64_t IoBytesIn(const std::string& io) {
  const IoCounts counts = IoCounts::In(io);
  return counts.bytes() + counts.stored_bytes;  // That also counts what goes through a mapping.
}

// Those in which programs are found waiting.
std::string SystemCallName(int number) {
#define NAMED(name) \
  { SYS_##name, #name }
  constexpr std::pair<int, const char*> kNames[] = {
      NAMED(accept),        NAMED(accept4),         NAMED(clock_nanosleep), NAMED(close),
      NAMED(connect),       NAMED(epoll_pwait),     NAMED(epoll_wait),      NAMED(fcntl),
      NAMED(fdatasync),     NAMED(flock),           NAMED(fsync),           NAMED(futex),
      NAMED(getdents64),    NAMED(ioctl),           NAMED(nanosleep),       NAMED(newfstatat),
      NAMED(open),          NAMED(openat),          NAMED(pause),           NAMED(poll),
      NAMED(ppoll),         NAMED(pread64),         NAMED(pselect6),        NAMED(pwrite64),
      NAMED(read),          NAMED(readv),           NAMED(recvfrom),        NAMED(recvmsg),
      NAMED(rt_sigsuspend), NAMED(rt_sigtimedwait), NAMED(select),          NAMED(semop),
      NAMED(semtimedop),    NAMED(sendmsg),         NAMED(sendto),          NAMED(stat),
      NAMED(wait4),         NAMED(waitid),          NAMED(write),           NAMED(writev)};
#undef NAMED
  for (const auto& [known, name] : kNames) {
    if (known == number) return name;
  }
  return absl::StrCat("system call ", number);
}

// Whether the call waits only for time to pass, for a signal, or for another thread. `words` are
// its number and then its arguments.
bool WaitsAlone(int number, const std::vector<std::string>& words) {
  switch (number) {
    case SYS_clock_nanosleep:
    case SYS_nanosleep:
    case SYS_pause:
    case SYS_restart_syscall:  // A timed sleep that was stopped and continued.
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
      return true;
    case SYS_futex:  // One that is not private may be a semaphore that another process posts.
      return (std::strtoull(words[2].c_str(), nullptr, 16) & FUTEX_PRIVATE_FLAG) != 0;
    case SYS_pselect6:  // With no descriptors, these four are ways to sleep.
    case SYS_select:
      return words[1] == "0x0";
    case SYS_poll:
    case SYS_ppoll:
      return words[2] == "0x0";
    default:
      return false;
  }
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
    : pid_(pid),
      pidfd_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))),
      schedstat_(absl::StrCat("/proc/", pid, "/schedstat")),
      status_(absl::StrCat("/proc/", pid, "/status")),
      syscall_(absl::StrCat("/proc/", pid, "/syscall")) {
  if (clockid_t clock{}; clock_getcpuclockid(pid, &clock) == 0) cpu_clock_ = clock;
}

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

Process::Family Process::ReadFamily() const {
  const std::vector<std::string> fields = StatFields(pid_);
  if (fields.size() < 3) return {};
  return {std::atoi(fields[1].c_str()), std::atoi(fields[2].c_str())};
}

std::vector<pid_t> Process::Children() const {
  std::vector<pid_t> living;
  for (pid_t thread : Threads()) {
    const std::string children = ProcFile(pid_, OfThread(thread, "children"));
    for (absl::string_view child : absl::StrSplit(children, ' ', absl::SkipEmpty())) {
      if (pid_t pid = 0; absl::SimpleAtoi(child, &pid) && !Process(pid).HasExited())
        living.push_back(pid);
    }
  }
  return living;
}

std::string Process::Name() const {
  return std::string(absl::StripSuffix(ProcFile(pid_, "comm"), "\n"));
}

std::vector<std::string> Process::Arguments() const {
  std::string words = ProcFile(pid_, "cmdline");
  words.erase(words.find_last_not_of('\0') + 1);
  return absl::StrSplit(words, '\0');
}

Environment Process::ReadEnvironment() const {
  Environment environment;
  for (absl::string_view entry : absl::StrSplit(ProcFile(pid_, "environ"), '\0', absl::SkipEmpty()))
    environment.variables.insert(
        std::pair<std::string, std::string>(absl::StrSplit(entry, absl::MaxSplits('=', 1))));
  return environment;
}

bool Process::IsRunning() const { return syscall_.Read() == "running\n"; }

std::string Process::WaitChannel() const { return ProcFile(pid_, "wchan"); }

bool Process::IsStopped() const {
  const std::vector<std::string> fields = StatFields(pid_);
  return !fields.empty() && fields[0] == "T";
}

uint64_t Process::CpuNanoseconds() const {
  return cpu_clock_ ? segment::NanosecondsOn(*cpu_clock_) : 0;
}

uint64_t Process::QueueNanoseconds() const { return NumberAfter(schedstat_.Read(), " "); }

uint64_t Process::IoBytes() const { return IoBytesIn(ProcFile(pid_, "io")); }

uint64_t Process::IoBytesOf(pid_t thread) const {
  return IoBytesIn(ProcFile(pid_, OfThread(thread, "io")));
}

std::vector<Process::Range> Process::LibraryRanges() const {
  std::vector<Range> ranges;
  for (const absl::string_view line : absl::StrSplit(ProcFile(pid_, "maps"), '\n')) {
    if (!absl::EndsWith(line, ".so") && !absl::StrContains(line, ".so.")) continue;
    char* rest = nullptr;
    const uint64_t begin = std::strtoull(line.data(), &rest, 16);
    ranges.push_back({begin, std::strtoull(rest + 1, nullptr, 16)});
  }
  return ranges;
}

Process::Status Process::ReadStatus() const {
  const std::string status = status_.Read();
  // Its first line has the name that the program gave itself.
  return {1024 * NumberAfter(status, "\nVmHWM:"),
          static_cast<int>(NumberAfter(status, "\nThreads:")),
          WordAfter(status, "\nCpus_allowed_list:"), 1024 * NumberAfter(status, "\nVmLib:")};
}

std::vector<pid_t> Process::Threads() const {
  std::vector<pid_t> threads;
  std::error_code error;
  for (fs::directory_iterator entry(absl::StrCat("/proc/", pid_, "/task"), error), end;
       !error && entry != end; entry.increment(error))
    threads.push_back(std::atoi(entry->path().filename().c_str()));
  return threads;
}

std::vector<int> Process::Cores() const {
  constexpr int kMostCores = 8192;
  using Set = std::array<cpu_set_t, kMostCores / CPU_SETSIZE>;
  Set all{};
  for (pid_t thread : Threads()) {
    if (Set own{}; sched_getaffinity(thread, sizeof own, own.data()) == 0)
      CPU_OR_S(sizeof all, all.data(), all.data(), own.data());
  }
  std::vector<int> cores;
  for (int core = 0, count = CPU_COUNT_S(sizeof all, all.data()); std::ssize(cores) < count;
       ++core) {
    if (CPU_ISSET_S(core, sizeof all, all.data())) cores.push_back(core);
  }
  return cores;
}

uint64_t Process::CpuNanosecondsOf(pid_t thread) const {
  return NumberAfter(ProcFile(pid_, OfThread(thread, "schedstat")), "");
}

Process::State Process::ReadState(pid_t thread) const {
  const std::vector<std::string> fields = StatFields(pid_, OfThread(thread, "stat"));
  if (fields.empty() || fields[0] == "Z" || fields[0] == "X") return {};
  State state = {true, fields[0] == "R", fields[0] == "T" || fields[0] == "t"};
  // "running"; or the call's number and arguments, or else -1, and then the two registers.
  const absl::StatusOr<std::string> call =
      ReadFile(absl::StrCat("/proc/", pid_, "/", OfThread(thread, "syscall")));
  state.is_hidden = absl::IsPermissionDenied(call.status());
  const std::vector<std::string> words =
      absl::StrSplit(call.value_or(""), absl::ByAnyChar(" \n"), absl::SkipEmpty());
  // A sleep that signals cannot end is a wait for a disk or a file server.
  const bool is_interruptible = fields[0] == "S";
  state.may_await_process = is_interruptible && call.value_or("") != "running\n";
  int number = 0;
  if (words.size() < 3 || !absl::SimpleAtoi(words[0], &number)) return state;
  state.may_await_process = is_interruptible && !WaitsAlone(number, words);
  if (number >= 0) state.system_call = SystemCallName(number);
  state.stack_pointer = std::strtoull(words.end()[-2].c_str(), nullptr, 16);
  state.program_counter = std::strtoull(words.back().c_str(), nullptr, 16);
  return state;
}

bool Process::MayAwaitProcess(const State& state) const {
  if (state.may_await_process || !Children().empty()) return true;
  // It may wait for a thread that does. MPI's own threads rest in epoll or poll for good.
  return state.system_call == "futex" && std::ranges::any_of(Threads(), [&](pid_t thread) {
           const State other = ReadState(thread);
           return other.may_await_process && other.system_call.find("poll") == std::string::npos;
         });
}

absl::StatusOr<std::string> Process::ReadMemory(uint64_t address, size_t most) const {
  // A read is cut short only between its pieces, so each is within a page.
  std::vector<iovec> pieces;
  for (uint64_t at = address, next = 0; at < address + most; at = next) {
    next = std::min((at / arch::kPageBytes + 1) * arch::kPageBytes, address + most);
    pieces.push_back({reinterpret_cast<void*>(at), next - at});
  }
  std::string bytes(most, '\0');
  const iovec into{bytes.data(), bytes.size()};
  const ssize_t size = process_vm_readv(pid_, &into, 1, pieces.data(), pieces.size(), 0);
  if (size < 0) return SystemError("process_vm_readv");
  bytes.resize(size);
  return bytes;
}

}  // namespace ranktap::agent
