#include "core/os/headroom.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/os/status.h"

namespace ranktap {
namespace {

// gRPC keeps a thread for each core, up to 32.
int64_t PoolThreads() { return std::min<int64_t>(sysconf(_SC_NPROCESSORS_CONF), 32); }

rlim_t LimitOn(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

// The number that follows `label`, or zero.
int64_t NumberAfter(const std::string& text, absl::string_view label) {
  const size_t at = text.find(label.data(), 0, label.size());
  return at == std::string::npos ? 0 : std::strtoll(&text[at + label.size()], nullptr, 10);
}

std::optional<int64_t> NumberIn(const fs::path& file) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(ReadFile(file).value_or(""), &number)) return std::nullopt;
  return number;
}

absl::Status CheckThreads(const std::string& limit, int64_t free, int64_t needed) {
  if (free >= needed) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat(limit, " leaves room for ", std::max<int64_t>(free, 0),
                   " more processes and threads, and ranktap wants room for ", needed));
}

// The kernel counts every thread of the real user, and lets root pass.
absl::Status CheckUsersThreads(int64_t needed, const fs::path& root) {
  const rlim_t limit = LimitOn(RLIMIT_NPROC);
  if (limit == RLIM_INFINITY || getuid() == 0) return absl::OkStatus();
  auto free = static_cast<int64_t>(limit);
  // Those of all users are quickly had, and nearly always few enough.
  if (free - NumberAfter(ReadFile(root / "proc/loadavg").value_or(""), "/") >= needed)
    return absl::OkStatus();
  std::error_code error;
  for (fs::directory_iterator entry(root / "proc", error), end; !error && entry != end;
       entry.increment(error)) {
    if (int pid = 0; !absl::SimpleAtoi(entry->path().filename().string(), &pid)) continue;
    const std::string status = ReadFile(entry->path() / "status").value_or("");
    if (NumberAfter(status, "\nUid:") == getuid()) free -= NumberAfter(status, "\nThreads:");
  }
  return CheckThreads(absl::StrCat("`ulimit -u` is ", limit, ", which"), free, needed);
}

// systemd's TasksMax, which many login nodes set for each user.
absl::Status CheckCgroupsThreads(int64_t needed, const fs::path& root) {
  const std::string lines = ReadFile(root / "proc/self/cgroup").value_or("");
  for (absl::string_view line : absl::StrSplit(lines, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "pids")) continue;
    fs::path folder = root / "sys/fs/cgroup" / fields[1];
    for (const fs::path& step : fs::path(fields[2])) {
      folder /= step.relative_path();
      const std::optional<int64_t> limit = NumberIn(folder / "pids.max");
      if (!limit) continue;
      RETURN_IF_ERROR(
          CheckThreads(absl::StrCat((folder / "pids.max").string(), " is ", *limit, ", which"),
                       *limit - NumberIn(folder / "pids.current").value_or(0), needed));
    }
  }
  return absl::OkStatus();
}

}  // namespace

Needs Needs::OfClient() {
  return {10 + PoolThreads(), (80 + 2 * PoolThreads()) * uint64_t{1 << 20}};
}

Needs Needs::OfCollector() { return {26 + PoolThreads(), uint64_t{384} << 20}; }

absl::Status CheckHeadroom(const Needs& needs, const fs::path& root) {
  for (const auto& [resource, flag] : {std::pair(RLIMIT_AS, "-v"), {RLIMIT_DATA, "-d"}}) {
    if (const rlim_t limit = LimitOn(resource); limit < needs.address_bytes)
      return absl::ResourceExhaustedError(absl::StrCat("`ulimit ", flag, "` is ", limit >> 10,
                                                       ", and ranktap needs ",
                                                       needs.address_bytes >> 10));
  }
  RETURN_IF_ERROR(CheckUsersThreads(needs.threads, root));
  return CheckCgroupsThreads(needs.threads, root);
}

// Each would otherwise take a heap of 64 MiB, and a stack as large as `ulimit -s`.
void SpareAddressSpace() {
  if (LimitOn(RLIMIT_AS) == RLIM_INFINITY && LimitOn(RLIMIT_DATA) == RLIM_INFINITY) return;
  mallopt(M_ARENA_MAX, 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 2 << 20);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace ranktap
